import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { storedCommand } from '../base/log/commands/stored.js';
import { logEvent } from '../base/log/events.js';
import { lastLines, openLog } from '../base/log/output-files.js';
import { ask } from '../base/protocol/connect.js';
import type { KeptUnderName, Reservation } from '../base/protocol/messages/kept.js';
import type { KeepTerms, ReserveRequest } from '../base/protocol/messages/kept-requests.js';
import { outputPath } from '../daemons/kept/output.js';
import { ON_REQUEST } from '../daemons/kept/terms.js';
import { setMark } from '../engine/marks.js';
import { knownName } from '../engine/names.js';
import { KEPT } from '../engine/owner.js';
import { spawnDetached } from '../system/commands.js';
import { BerthError, errorCode, errorMessage } from '../system/errors.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { say } from '../system/printable.js';
import { identify, processes } from '../system/processes.js';
import { watchForEarlyFailure } from './early-failure.js';
import { keptStreams } from './kept-streams.js';

export interface StartedKept extends KeptUnderName {
  /** False if the name was that of a running process, which is then the answer. */
  started: boolean;
  /** False if no supervisor has it on record. It outlives the session all the same. */
  managed: boolean;
  /** True if it has run to its end already, with the status 0. What it started may run on. */
  ended?: boolean;
}

/** A command that failed at once, with the end of its output. */
export class EarlyFailure extends BerthError {
  constructor(
    message: string,
    readonly lines: readonly string[],
  ) {
    super('failed', message);
  }
}

type Settled = Exclude<Reservation, { do: 'ask-again' }>;
type Plan = Settled | { do: 'start-unmanaged'; kept: KeptUnderName };

const ANSWER_MS = 5000;
const NAME_WAIT_MS = 60_000;

async function reserve(request: ReserveRequest): Promise<Settled> {
  for (const deadline = Date.now() + NAME_WAIT_MS; Date.now() < deadline; await pause(100)) {
    const reservation = await ask('kept.reserve', request, { timeoutMs: ANSWER_MS });
    if (reservation.do !== 'ask-again') return reservation;
  }
  throw new BerthError(
    'refused',
    `${request.name} is still being started or stopped. See \`berth ps\`, and try again.`,
  );
}

/** With no supervisor to ask, the mark on the process itself frees it. */
function leaveSession(): void {
  const self = identify(process.pid);
  if (!self || !setMark(processes, self, KEPT)) say('the command may end with the session.');
}

/** The command starts whatever is wrong with the supervisor, and the user is told what that costs. */
async function plan(request: ReserveRequest): Promise<Plan> {
  try {
    return await reserve(request);
  } catch (error) {
    const code = errorCode(error);
    if (code === 'usage' || code === 'refused') throw error;
    say(
      `the command will not be listed, and will have no end and no bound on its output, because ${errorMessage(error)}`,
    );
    leaveSession();
    const { workspace } = request;
    // Its output must not take the place of a namesake's.
    const name = `${request.name ?? request.defaultName}-${process.pid}`;
    const output = outputPath(berthPaths().state, { name, workspace });
    return {
      do: 'start-unmanaged',
      kept: { pid: process.pid, session: null, name, workspace, reason: ON_REQUEST, output },
    };
  }
}

/** `dev` for `npm run dev`, and otherwise the program or its script. */
function defaultNameOf(argv: string[], command: string): string {
  const script = /^(?:npm|pnpm|yarn|bun) run ([A-Za-z][\w:.-]*)/.exec(command)?.[1];
  return script ?? knownName({ name: basename(argv[0] ?? '').replace(/\.exe$/i, ''), argv });
}

async function spawnKept(
  argv: string[],
  env: NodeJS.ProcessEnv,
  streams: (number | 'ignore')[],
): Promise<ChildProcess> {
  try {
    const child = spawnDetached(argv, { env, stdio: streams });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    throw new BerthError('spawn', `can't start ${argv[0]} (${errorCode(error)}). Check the name and PATH.`);
  }
}

/**
 * Starts a command that belongs to no session, in a process session of its own so that the agent can't end it either.
 * `ownsStdout` says that this process prints its answer there, so the command must not.
 */
export async function startKept(argv: string[], terms: KeepTerms, ownsStdout: boolean): Promise<StartedKept> {
  const cwd = currentDirectory();
  const { BERTH_SESSION: _session, BERTH_CALL: _call, ...env } = process.env;
  const command = storedCommand({ argv, env, cwd });
  const planned = await plan({
    ...terms,
    workspace: workspaceOf(cwd),
    command,
    defaultName: defaultNameOf(argv, command),
  });
  const { kept } = planned;
  if (planned.do === 'reuse') return { ...kept, started: false, managed: true };

  const destinations = keptStreams(ownsStdout);
  const log = kept.output && destinations.includes('log') ? openLog(kept.output) : undefined;
  const output = log === undefined ? null : kept.output;
  const streams = destinations.map((destination) => (destination === 'log' ? (log ?? 'ignore') : destination));
  const child = await spawnKept(argv, { ...env, ...(planned.do === 'start' && planned.variables) }, streams);
  const pid = child.pid as number;
  const identity = identify(pid);
  const report = async (ended: boolean): Promise<void> => {
    if (planned.do !== 'start' || !identity) return;
    // If this is lost, the command takes this process's place once this one has ended.
    await ask('kept.started', { mark: planned.mark, process: identity, ended }, { timeoutMs: ANSWER_MS }).catch(
      () => null,
    );
  };
  const [failure] = await Promise.all([watchForEarlyFailure(child), report(false)]);
  if (failure) await report(true);
  child.unref();
  if (failure) {
    const next = output ? `See all of its output with \`berth logs ${kept.name}\`.` : 'See its output.';
    throw new EarlyFailure(`${command} ${failure} as soon as it had started. ${next}`, output ? lastLines(output) : []);
  }
  if (kept.session) {
    const message = `spared ${command} (pid ${pid}): ${ON_REQUEST}`;
    logEvent(berthPaths().state, { event: 'spared', session: kept.session, pid, command, reason: ON_REQUEST, message });
  }
  return {
    ...kept,
    pid,
    output,
    started: true,
    managed: planned.do === 'start',
    ...(child.exitCode === 0 && { ended: true }),
  };
}
