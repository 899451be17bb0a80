import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ask, connect } from '../../client/connect.js';
import type { Joined } from '../../client/messages/sessions.js';
import { setInEnvFile } from '../../envfile/set.js';
import { ensureDirectory, replaceFile } from '../../platform/files.js';
import { berthPaths, currentDirectory, packagePath, workspaceOf } from '../../platform/paths.js';
import { lineage, processes } from '../../platform/processes.js';
import { HAS_SH } from '../../platform/programs.js';
import { hasEnvironment, storeEnvironment } from '../../sessions/environment-file.js';
import { joinLater, joinSession, ownEnvironment } from '../../sessions/joining/join.js';
import { sessionVariables } from '../../sessions/variables.js';
import { indexAgent } from '../../sessions/wrapper-files.js';
import { attempt, errorCode, errorMessage } from '../../text/errors.js';
import { shellQuote } from '../../text/printable.js';
import type { Variables } from '../adapter.js';
import { claude } from './adapter.js';
import { exportScript } from './exports.js';
import { renewInstalledPrefix } from './installed-prefix.js';
import { isHookFile } from './layout.js';
import { AGENT_NAME, OWN_PREFIX, PREFIX, USER_PREFIX } from './settings.js';

export interface Adoption {
  /** What to tell the user. */
  problems: string[];
  /** False when a wait was cut short, so that the first call should try again. */
  settled: boolean;
  /** The session's id, if the supervisor gave one. */
  session?: string;
}

/**
 * A hook holds up the whole session, so it soon gives way. The prefix holds up one command that needs the answer, and
 * waits until the supervisor has given up on a slow rc file.
 */
const PATIENCE = {
  hook: { joinMs: 800, environmentMs: 700 },
  prefix: { joinMs: 3000, environmentMs: 20_000 },
};
const SUPERVISOR_START_MS = 3000;

/** An MCP server of a nested session inherits the outer one's CLAUDE_PID, so the nearest candidate counts. */
export function findAgent(): number {
  const named = Number(process.env.CLAUDE_PID);
  if (!process.env.CLAUDECODE) return named;
  return lineage(process.ppid).find(({ pid, name }) => pid === named || AGENT_NAME.test(name))?.pid ?? named;
}

/** Gives a Claude Code that was started in any way its session and login environment. */
export async function adopt(pid: number, caller: keyof typeof PATIENCE, notes: Variables = {}): Promise<Adoption> {
  renewInstalledPrefix();
  const { joinMs, environmentMs } = PATIENCE[caller];
  const cwd = currentDirectory();
  const ownCgroups = attempt(() => claude.ownCgroups?.({ argv: processes.argv(pid), env: ownEnvironment(), cwd }));
  const isEarly = (error: unknown): boolean => caller === 'hook' && errorCode(error) === 'timeout';
  const applicant = { kind: claude.name, pid, notes, ownCgroups: !!ownCgroups };
  let joined: Joined;
  try {
    (await connect({ timeoutMs: SUPERVISOR_START_MS })).close();
    joined = await joinSession({ ...applicant, timeoutMs: joinMs });
  } catch (error) {
    if (errorCode(error) === 'refused') return { problems: [errorMessage(error)], settled: true };
    const { state } = berthPaths();
    // Otherwise the prefix would wait for the supervisor all over again.
    if (!isEarly(error) && !existsSync(join(state, 'agents', String(pid)))) indexAgent(state, pid, '-');
    const willJoin = joinLater(applicant, error);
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
    if (!HAS_SH) markCalls(joined);
    else if (!joined.launched && !hasEnvironment(joined.directory)) {
      problems.push(...(await provideEnvironment(joined, pid, environmentMs)));
    }
  } catch (error) {
    if (isEarly(error)) return { problems, settled: false, session: joined.id };
    problems.push(`calls will lack the login environment, because ${errorMessage(error)}`);
  }
  return { problems, settled: true, session: joined.id };
}

/** With no prefix to do it, the start hook's env file gives each call the session's marker. */
function markCalls({ id, launched }: Joined): void {
  const file = process.env.CLAUDE_ENV_FILE;
  if (file && isHookFile(file) && (!launched || existsSync(file))) setInEnvFile(file, { BERTH_SESSION: id });
}

async function provideEnvironment({ directory }: Joined, pid: number, timeoutMs: number): Promise<string[]> {
  const own = processes.environment(pid);
  const env = Object.keys(own).length > 0 ? own : ownEnvironment();
  const cwd = currentDirectory();
  const place = { kind: claude.name, cwd, workspace: workspaceOf(cwd), env };
  const { set, unset, notices } = await ask('session.environment', place, { timeoutMs });
  // The prefix in the settings has displaced one that the user exported.
  const theirs = env[PREFIX] ?? set[PREFIX];
  if (theirs && !OWN_PREFIX.test(theirs)) set[USER_PREFIX] = theirs;
  await storeEnvironment(directory, exportScript({ set, unset }, env), pid);
  return notices;
}

/** Tells the installed prefix, which knows only the state root, where everything else is. It holds no user's value. */
export function writePointer(key: string, pid: number): void {
  const { root, state } = berthPaths();
  const directory = join(root, 'claude');
  const variables = Object.entries({ ...sessionVariables(process.env, undefined), BERTH_STATE: state });
  const lines = [
    `berth_lib=${shellQuote(packagePath('shell'))}`,
    ...(Number.isInteger(pid) ? [`berth_pid=${pid}`] : []),
    ...variables.map(([name, value]) => `export ${name}=${shellQuote(value)}`),
  ];
  ensureDirectory(directory);
  // The first release's prefix reads the first name. A file that it wrote there must not pass for this release's.
  const names = /^[\w-]+\.\d+$/.test(key) ? [key, `${key}.helper`] : [];
  for (const name of names) replaceFile(join(directory, name), `${lines.join('\n')}\n`);
  // One that is removed by mistake is written again by the next call.
  for (const name of readdirSync(directory)) {
    const owner = Number(name.split('.')[1]);
    if (owner > 0 && !names.includes(name) && !processes.stat(owner)) rmSync(join(directory, name), { force: true });
  }
}
