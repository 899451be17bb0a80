import { spawn } from 'node:child_process';
import { DEBUG_REQUESTED } from '../base/log/debug-request.js';
import { trace } from '../base/log/trace.js';
import { ask } from '../base/protocol/connect.js';
import { helperArguments, helperOptions } from '../base/protocol/helper-process.js';
import type { Joined } from '../base/protocol/messages/sessions.js';
import type { Params } from '../base/protocol/operations.js';
import { startAnchor } from '../system/anchor.js';
import { bestEffort, DENIED, errorCode, MISSING } from '../system/errors.js';
import { berthPaths, workspaceOf } from '../system/paths.js';
import { identify, isAlive, processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { forgetJoiner, joinerOf, keepTrying, mayPass, noteJoiner } from './late-join.js';

const JOIN_MS = 3000;

export interface JoinOptions {
  /** The adapter's name. */
  kind: string;
  /** The agent. It must be an ancestor of the hook. */
  pid: number;
  /** The id for a new session, from a caller that has to name it before the supervisor has answered. */
  id?: string;
  /** Labels for the session, which its adapter reads back. Never a value from the environment. */
  notes?: Record<string, string>;
  ownCgroups?: boolean;
  stopIfRefused?: boolean;
  timeoutMs?: number;
}

/** What a hook hands to the process that goes on trying for it. */
export interface LateJoin {
  agent: Identity;
  request: Params<'session.join'>;
}

/** The hook that speaks for an agent. */
export interface Speaker {
  env: Record<string, string>;
  cwd: string;
  ask(op: 'session.join', params: Params<'session.join'>, timeoutMs: number): Promise<Joined>;
  /** Throws if the supervisor itself is serving the hook. */
  leaveSupervisor(): void;
  isInSupervisor: boolean;
}

function joinRequest({ env, cwd }: Speaker, { timeoutMs: _, ...params }: JoinOptions): Params<'session.join'> {
  return { ...params, realm: processes.realm(), cwd, workspace: workspaceOf(cwd), env };
}

async function sendJoin(request: Params<'session.join'>, timeoutMs: number): Promise<Joined> {
  const anchor = startAnchor();
  let joined: Joined | undefined;
  try {
    joined = await ask('session.join', request, { timeoutMs });
    return joined;
  } finally {
    anchor?.hold(joined?.anchors ?? []);
  }
}

/**
 * For hooks and plugins: gives the running agent a session, unless it has one. Rejects with the code `refused` if it
 * nests too deep. The operation `session.environment` then gets the login environment for it.
 */
export function joinSession(speaker: Speaker, options: JoinOptions): Promise<Joined> {
  const [request, timeoutMs] = [joinRequest(speaker, options), options.timeoutMs ?? JOIN_MS];
  return speaker.isInSupervisor ? speaker.ask('session.join', request, timeoutMs) : sendJoin(request, timeoutMs);
}

/**
 * After `joinSession` failed with `error`, leaves a process behind that keeps trying, since a hook must not hold up
 * its agent. False if there is no such process.
 */
export function joinLater(speaker: Speaker, options: JoinOptions, error: unknown): boolean {
  speaker.leaveSupervisor();
  const paths = berthPaths();
  const agent = mayPass(error) ? identify(options.pid) : undefined;
  trace(agent ? 'join later' : 'do not join', { agent: options.pid, code: errorCode(error) });
  if (!agent) return false;
  if (joinerOf(paths, agent)) return true;
  const { env, ...detached } = helperOptions(paths);
  const child = bestEffort([...MISSING, ...DENIED, 'EAGAIN', 'ENOMEM'], () =>
    spawn(process.execPath, helperArguments('join-late.cjs'), {
      ...detached,
      env: { ...env, ...(DEBUG_REQUESTED && { BERTH_DEBUG: '1' }) },
      stdio: ['pipe', 'ignore', 'ignore'],
    }),
  );
  child?.on('error', () => {}).unref();
  const joiner = child?.pid === undefined ? undefined : identify(child.pid);
  const noted = !!joiner && noteJoiner(paths, agent, joiner);
  // The request holds the agent's variables, so it travels by pipe. The process exits if it gets none.
  const late: LateJoin = { agent, request: joinRequest(speaker, options) };
  child?.stdin?.on('error', () => {}).end(noted ? JSON.stringify(late) : '');
  return noted;
}

/** The work of the process that `joinLater` starts. It is no child of the agent, so its note is its proof. */
export async function joinWhenPossible({ agent, request }: LateJoin): Promise<void> {
  const paths = berthPaths();
  await keepTrying(
    paths,
    () => sendJoin(request, JOIN_MS),
    () => isAlive(agent) && joinerOf(paths, agent)?.pid === process.pid,
  );
  if (joinerOf(paths, agent)?.pid === process.pid) forgetJoiner(paths, agent);
}
