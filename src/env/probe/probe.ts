import { setTimeout as sleep } from 'node:timers/promises';
import type { Probes } from '../../daemons/probes.js';
import type { Answer, Source } from '../answer.js';
import { type Scan, scanStartupFiles } from '../freshness/scan.js';
import { changedDuring, type Dependency, type Stamps, takeStamps } from '../freshness/stamps.js';
import { MAX_TRACKED_FILES } from '../limits.js';
import { FNM_LINK } from '../per-shell.js';
import type { Variables } from '../request.js';
import { recogniseShell } from '../shells/index.js';
import { sh } from '../shells/sh.js';
import { type Shell, SYSTEM_PATH_FILES } from '../shells/shell.js';
import { nothingExported } from './answer.js';
import { type Outcome, type Run, runShell } from './run.js';

/** File times advance in ticks of up to 10 ms. After this pause, any edit is dated later than the pause's start. */
const CLOCK_TICK_MS = 15;
const LATE_SCAN_MS = 400;

type Attempt = Answer & { overtaken: boolean; before: Stamps };

function whyUncacheable(shell: Shell, { trace }: Outcome, scan: Scan, tracked: number): string | undefined {
  if (tracked > MAX_TRACKED_FILES) return `its start-up depends on more than ${MAX_TRACKED_FILES} files`;
  const hidden = scan.unresolved.find(({ command }) => !trace.complete || shell.untraced?.test(command));
  return hidden && `it cannot tell which file is sourced at ${hidden.place}`;
}

/** When the ssh-agent of a cached answer has gone, a new terminal would start another. */
function sshAgentOf({ SSH_AGENT_PID = '', SSH_AUTH_SOCK }: Variables): Dependency[] {
  if (/^\d+$/.test(SSH_AGENT_PID)) return [`pid:${SSH_AGENT_PID}`];
  return SSH_AUTH_SOCK ? [`exists:${SSH_AUTH_SOCK}`] : [];
}

/** The system clears the folder of fnm's links at logout. */
function linkOf(env: Variables): Dependency[] {
  return env[FNM_LINK] ? [`exists:${env[FNM_LINK]}`] : [];
}

async function probeOnce(run: Run, known: Dependency[], second: boolean): Promise<Attempt> {
  const { target, shell, signal } = run;
  const roots = (env: Variables): string[] => [...shell.startupFiles(env), ...SYSTEM_PATH_FILES];
  const expected = await scanStartupFiles(roots(target.base), target.base, target.cwd, signal);
  const before = await takeStamps([...known, ...expected.dependencies], second);
  const startedAt = Date.now();
  await sleep(CLOCK_TICK_MS);

  const outcome = await runShell(run);
  if (outcome.failure?.cause === 'left') outcome.exported = (await runShell({ ...run, rescue: true })).exported;
  const { values, unusable } = outcome.exported ?? nothingExported();
  for (const name of values.keys()) if (shell.own?.test(name)) values.delete(name);

  const env: Variables = { ...target.base, ...Object.fromEntries(values) };
  // Even after a hang the files must be known, since an edit to one of them ends the pause.
  const scanning = signal.aborted ? AbortSignal.timeout(LATE_SCAN_MS) : signal;
  const files = [...roots(target.base), ...roots(env), ...outcome.trace.sourced];
  const scan = await scanStartupFiles(files, env, target.cwd, scanning);
  const dependencies: Dependency[] = [...scan.dependencies, ...outcome.trace.dependencies(), `stat:${target.shell}`];
  const unique = [...new Set(dependencies)];
  const stamps = await takeStamps(unique.slice(0, MAX_TRACKED_FILES), second);
  return {
    values,
    unusable,
    stamps: new Map([...stamps, ...(await takeStamps([...sshAgentOf(env), ...linkOf(env)]))]),
    before,
    failure: outcome.failure,
    defersLoading: outcome.defersLoading,
    rcFile: shell.rcFile,
    origins: scan.origins,
    uncacheable: whyUncacheable(shell, outcome, scan, unique.length),
    overtaken: await changedDuring(before, stamps, startedAt, outcome.trace.ran),
  };
}

/** Asks the user's shell. A probe that an edit overtook is run once more, and is not kept if that happens again. */
export function shellSource(probes: Probes): Source {
  return async (target, signal, previous) => {
    const shell = recogniseShell(target.shell);
    const asked = shell ? target : { ...target, shell: '/bin/sh' };
    const run: Run = { target: asked, shell: shell ?? sh, rescue: false, probes, signal };
    let answer = await probeOnce(run, [...(previous?.stamps.keys() ?? [])], false);
    if (answer.overtaken && !answer.failure && !signal.aborted) {
      const again = await probeOnce(run, [...answer.stamps.keys()], true);
      if (again.failure?.cause !== 'timeout') answer = again;
    }
    const { overtaken, before, ...result } = answer;
    if (overtaken) result.uncacheable = 'a start-up file changes each time the shell is asked';
    // The edit may have been the cure, so it must end the pause that follows a failure.
    if (overtaken && result.failure && !previous?.failure) result.stamps = before;
    return { ...result, substituted: !shell };
  };
}
