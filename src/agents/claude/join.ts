import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setInEnvFile } from '../../base/envfile/set.js';
import { connect } from '../../base/protocol/connect.js';
import type { Joined } from '../../base/protocol/messages/sessions.js';
import { joinLater, joinSession } from '../../client/join.js';
import { sessionVariables } from '../../client/variables.js';
import { changeStatements } from '../../env/statements.js';
import { hasEnvironment, storeEnvironment } from '../../sessions/environment-file.js';
import { bestEffort, errorCode, errorMessage, MISSING } from '../../system/errors.js';
import { ensureDirectory, replaceFile } from '../../system/files.js';
import { assignments, encodeFields } from '../../system/helper-fields.js';
import { helperWrapsCalls } from '../../system/host.js';
import { berthPaths, workspaceOf } from '../../system/paths.js';
import { lineage, processes } from '../../system/processes.js';
import type { HookCall, Variables } from '../adapter.js';
import { claude } from './adapter.js';
import { isHookFile } from './layout.js';
import { AGENT_NAME } from './settings.js';

export interface Adoption {
  /** What to tell the user. */
  problems: string[];
  /** False when a wait was cut short, so that the first call should try again. */
  settled: boolean;
  /** The session's id, if the supervisor gave one. */
  session?: string;
}

/**
 * A hook holds up the whole session, so it soon gives way. The shell holds up one command that needs the answer, and
 * waits until the supervisor has given up on a slow rc file.
 */
const PATIENCE = {
  hook: { joinMs: 800, environmentMs: 700 },
  call: { joinMs: 3000, environmentMs: 20_000 },
};
const SUPERVISOR_START_MS = 3000;

/** An older version sets no CLAUDE_PID, and a nested one may pass on the outer one's. So the nearest candidate counts. */
export function findAgent({ pid: hook, env }: HookCall): number {
  const named = Number(env.CLAUDE_PID);
  if (!env.CLAUDECODE) return named;
  return lineage(hook).find(({ pid, name }) => pid === named || AGENT_NAME.test(name))?.pid ?? named;
}

/** Gives a Claude Code that was started in any way its session and login environment. */
export async function adopt(
  call: HookCall,
  pid: number,
  caller: keyof typeof PATIENCE,
  notes: Variables = {},
): Promise<Adoption> {
  const { joinMs, environmentMs } = PATIENCE[caller];
  const { env, cwd } = call;
  const ownCgroups = bestEffort(MISSING, () => claude.ownCgroups?.({ argv: processes.argv(pid), env, cwd }));
  const isEarly = (error: unknown): boolean => caller === 'hook' && errorCode(error) === 'timeout';
  const applicant = { kind: claude.name, pid, notes, ownCgroups: !!ownCgroups, stopIfRefused: true };
  let joined: Joined;
  try {
    if (!call.isInSupervisor) (await connect({ timeoutMs: SUPERVISOR_START_MS })).close();
    joined = await joinSession(call, applicant, joinMs);
  } catch (error) {
    if (errorCode(error) === 'refused') return { problems: [errorMessage(error)], settled: true };
    const willJoin = joinLater(call, applicant, error);
    // The launcher has told the user already.
    if (errorCode(error) === 'joining') return { problems: [], settled: true };
    const problem = `this session may have no login environment, caps or clean-up, because ${errorMessage(error)}`;
    return {
      problems: [willJoin ? `${problem} It joins once a supervisor answers.` : problem],
      settled: !isEarly(error),
    };
  }
  const problems = [...joined.notices, ...(ownCgroups && joined.created ? [ownCgroups] : [])];
  try {
    if (!helperWrapsCalls) markCalls(call, joined);
    else if (!joined.launched && !hasEnvironment(joined.directory)) {
      problems.push(...(await provideEnvironment(call, joined, pid, environmentMs)));
    }
  } catch (error) {
    if (isEarly(error)) return { problems, settled: false, session: joined.id };
    problems.push(`calls will lack the login environment, because ${errorMessage(error)}`);
  }
  return { problems, settled: true, session: joined.id };
}

/** With no shim to do it, the start hook's env file gives each call the session's marker. */
function markCalls({ env }: HookCall, { id, launched }: Joined): void {
  const file = env.CLAUDE_ENV_FILE;
  if (file && isHookFile(file) && (!launched || existsSync(file))) setInEnvFile(file, { BERTH_SESSION: id });
}

async function provideEnvironment(
  call: HookCall,
  { directory }: Joined,
  pid: number,
  timeoutMs: number,
): Promise<string[]> {
  const own = processes.environment(pid);
  const env = Object.keys(own).length > 0 ? own : call.env;
  const place = { kind: claude.name, cwd: call.cwd, workspace: workspaceOf(call.cwd), env };
  const { set, unset, notices } = await call.ask('session.environment', place, timeoutMs);
  await storeEnvironment(directory, changeStatements({ set, unset }, env), pid);
  return notices;
}

/**
 * Tells the shim for the shell, which knows only Berth's folder, that the agent has joined and where the state is. The
 * key is CONVERSATION.PID. The file holds no value of the user's.
 */
export function noteJoined(key: string, env: Variables): void {
  if (!/^[\w-]*\.\d+$/.test(key)) return;
  const { root, state } = berthPaths();
  const [directory, name] = [join(root, claude.name), `${key}.joined`];
  const set = assignments({ ...sessionVariables(env, undefined), BERTH_STATE: state });
  ensureDirectory(directory);
  replaceFile(join(directory, name), encodeFields({ set }));
  // One that is removed by mistake is written again by the next call.
  for (const other of readdirSync(directory)) {
    const owner = Number(other.split('.')[1]);
    if (owner > 0 && other !== name && !processes.stat(owner)) rmSync(join(directory, other), { force: true });
  }
}
