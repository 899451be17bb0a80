import { spawn } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { DEBUG_REQUESTED } from '../base/log/debug-request.js';
import { trace } from '../base/log/trace.js';
import { ask } from '../base/protocol/connect.js';
import { helperArguments, helperOptions } from '../base/protocol/helper-process.js';
import type { Joined } from '../base/protocol/messages/sessions.js';
import type { OperationName, Params, Result } from '../base/protocol/operations.js';
import { replaceIfHung } from '../engine/hung-supervisor/replace.js';
import { startAnchor } from '../system/anchor.js';
import { bestEffort, DENIED, errorCode, MISSING } from '../system/errors.js';
import { berthPaths, workspaceOf } from '../system/paths.js';
import { identify, isAlive, processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { forgetJoiner, joinerOf, mayPass, noteJoiner } from './late-join.js';

const JOIN_MS = 3000;
const FIRST_RETRY_MS = 100;
const SLOWEST_RETRY_MS = 15_000;

/** What a hook says of its agent. The agent must be its ancestor, and no note may hold a value from the environment. */
export type JoinOptions = Omit<Params<'session.join'>, 'realm' | 'cwd' | 'workspace' | 'env'>;

/** What a hook hands to the process that goes on trying for it. */
export interface LateJoin {
  agent: Identity;
  request: Params<'session.join'>;
}

/** The hook that speaks for an agent. */
export interface Speaker {
  env: Record<string, string>;
  cwd: string;
  /** A request to the supervisor in the hook's name. */
  ask<Name extends OperationName>(op: Name, params: Params<Name>, timeoutMs: number): Promise<Result<Name>>;
  /** Call it before work that could hold up the supervisor. There it throws, and the hook starts again in Node. */
  leaveSupervisor(): void;
  isInSupervisor: boolean;
}

function joinRequest({ env, cwd }: Speaker, options: JoinOptions): Params<'session.join'> {
  return { ...options, realm: processes.realm(), cwd, workspace: workspaceOf(cwd), env };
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
export function joinSession(speaker: Speaker, options: JoinOptions, timeoutMs: number = JOIN_MS): Promise<Joined> {
  const request = joinRequest(speaker, options);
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
  const isJoiner = (): boolean => joinerOf(paths, agent)?.pid === process.pid;
  for (let failures = 0; isAlive(agent) && isJoiner(); failures++) {
    // A supervisor that hung while starting has no watcher yet.
    await replaceIfHung(paths);
    try {
      await sendJoin(request, JOIN_MS);
      break;
    } catch (error) {
      trace('a late join failed', { code: errorCode(error), failures });
      if (!mayPass(error)) break;
    }
    await pause(Math.min(SLOWEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures));
  }
  if (isJoiner()) forgetJoiner(paths, agent);
}
