import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { storedCommand } from '../base/log/commands/stored.js';
import { logEvent } from '../base/log/events.js';
import { lastLines, openLog } from '../base/log/output-files.js';
import { ask } from '../base/protocol/connect.js';
import type { KeptUnderName, Reservation, StartedKept } from '../base/protocol/messages/kept.js';
import type { Recipe, ReserveRequest } from '../base/protocol/messages/kept-requests.js';
import { outputPath } from '../daemons/kept/output.js';
import { ON_REQUEST } from '../daemons/kept/terms.js';
import { setMark } from '../engine/marks.js';
import { knownName } from '../engine/names.js';
import { KEPT } from '../engine/owner.js';
import { spawnDetached } from '../system/commands.js';
import { BerthError, errorCode, errorMessage } from '../system/errors.js';
import { berthPaths, workspaceOf } from '../system/paths.js';
import { say } from '../system/printable.js';
import { identify, processes } from '../system/processes.js';
import { watchForEarlyFailure } from './early-failure.js';
import type { Destination } from './kept-streams.js';
import { accepts, awaitReady } from './ready.js';

/** A command that failed at once or never became ready, with the end of its output. */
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

async function spawnKept({ argv, cwd, env }: Recipe, stdio: (number | 'ignore')[]): Promise<ChildProcess> {
  try {
    const child = spawnDetached(argv, { cwd, env, stdio });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    throw new BerthError('spawn', `can't start ${argv[0]} (${errorCode(error)}). Check the name and PATH.`);
  }
}

function failure({ name, output }: KeptUnderName, story: string, isRunning: boolean): EarlyFailure {
  const see = output ? `See all of its output with \`berth logs ${name}\`` : 'See its output';
  const next = isRunning ? `, and is still running. ${see}, or run \`berth stop ${name}\`.` : `. ${see}.`;
  return new EarlyFailure(story + next, output ? lastLines(output) : []);
}

export interface StartOptions {
  name?: string;
  /** The entry that it is a restart of. */
  replaces?: Pick<KeptUnderName, 'name' | 'workspace'>;
  destinations: readonly Destination[];
}

/** Starts a command that belongs to no session, in a process session of its own so that the agent can't end it either. */
export async function startKept(given: Recipe, { name, replaces, destinations }: StartOptions): Promise<StartedKept> {
  const { BERTH_SESSION: _session, BERTH_CALL: _call, ...env } = given.env;
  const recipe = { ...given, env, logged: destinations.map((destination) => destination === 'log') };
  const { argv, cwd, until, ready } = recipe;
  const command = storedCommand({ argv, env, cwd });
  const workspace = replaces?.workspace ?? workspaceOf(cwd);
  const defaultName = replaces?.name ?? defaultNameOf(argv, command);
  const planned = await plan({ name, until, workspace, command, defaultName, recipe });
  if (planned.do === 'reuse') {
    const unready = ready && (await awaitReady(planned.kept, ready));
    if (unready) throw failure(planned.kept, `${planned.kept.name} ${unready.problem}`, !unready.hasEnded);
    return { ...planned.kept, started: false, managed: true };
  }
  // Another server's answer would pass for this one's.
  if (ready && (await accepts(ready.port))) {
    const next = `See whose it is with \`berth ps --port ${ready.port}\`.`;
    throw new BerthError('taken', `nothing was started, because port ${ready.port} is in use already. ${next}`);
  }

  const log = planned.kept.output && destinations.includes('log') ? openLog(planned.kept.output) : undefined;
  const kept = { ...planned.kept, output: log === undefined ? null : planned.kept.output };
  const streams = destinations.map((destination) => (destination === 'log' ? (log ?? 'ignore') : destination));
  const child = await spawnKept(
    { ...recipe, env: { ...env, ...(planned.do === 'start' && planned.variables) } },
    streams,
  );
  const pid = child.pid as number;
  // One that has ended already can't be read, and any start that no later process has will do for it.
  const identity = identify(pid) ?? { pid, start: 0 };
  const report = async (ended: boolean): Promise<void> => {
    if (planned.do !== 'start') return;
    const request = { mark: planned.mark, process: identity, ended };
    // If this is lost, the command takes this process's place once this one has ended.
    await ask('kept.started', request, { timeoutMs: ANSWER_MS }).catch(() => null);
  };
  const watch = async (): ReturnType<typeof awaitReady> => {
    if (ready) return awaitReady(kept, ready, child);
    const end = await watchForEarlyFailure(child);
    return end ? { problem: `${end} as soon as it had started`, hasEnded: true } : undefined;
  };
  const [trouble] = await Promise.all([watch(), report(false)]);
  // A restart that fails stays listed, so that it can be tried again.
  if (trouble ? trouble.hasEnded && !replaces : child.exitCode === 0) await report(true);
  child.unref();
  if (trouble) throw failure(kept, `${command} ${trouble.problem}`, !trouble.hasEnded);
  if (kept.session) {
    const message = `spared ${command} (pid ${pid}): ${ON_REQUEST}`;
    logEvent(berthPaths().state, { event: 'spared', session: kept.session, pid, command, reason: ON_REQUEST, message });
  }
  return {
    ...kept,
    pid,
    started: true,
    managed: planned.do === 'start',
    ...(child.exitCode === 0 && { ended: true }),
  };
}
