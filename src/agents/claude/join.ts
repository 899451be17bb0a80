import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ask } from '../../client/connect.js';
import { joinSession, ownEnvironment } from '../../client/join.js';
import type { EnvChanges, Joined } from '../../client/session-replies.js';
import { sessionVariables } from '../../launch/variables.js';
import { ensureDirectory, replaceFile } from '../../platform/files.js';
import { berthPaths, currentDirectory, packagePath, workspaceOf } from '../../platform/paths.js';
import { lineage, processes } from '../../platform/processes.js';
import { hasEnvironment, storeEnvironment } from '../../sessions/environment-file.js';
import { indexAgent } from '../../sessions/wrapper-files.js';
import { attempt, errorCode, errorMessage } from '../../text/errors.js';
import { shellQuote } from '../../text/printable.js';
import { claude } from './adapter.js';
import { exportScript } from './exports.js';
import { AGENT_NAME, OWN_PREFIX, PREFIX, USER_PREFIX } from './settings.js';

/** Long enough for the supervisor to give up on a slow rc file first. */
const ENVIRONMENT_WAIT_MS = 20_000;

/** An MCP server of a nested session inherits the outer one's CLAUDE_PID, so the nearest candidate counts. */
export function findAgent(): number {
  const named = Number(process.env.CLAUDE_PID);
  return lineage(process.ppid).find(({ pid, name }) => pid === named || AGENT_NAME.test(name))?.pid ?? named;
}

/** Gives a Claude Code that was started in any way its session and login environment. Returns what to tell the user. */
export async function adopt(pid: number, notes: Record<string, string> = {}): Promise<string[]> {
  const cwd = currentDirectory();
  const ownCgroups = attempt(() => claude.ownCgroups?.({ argv: processes.argv(pid), env: ownEnvironment(), cwd }));
  let joined: Joined;
  try {
    joined = await joinSession({ kind: claude.name, pid, notes, ownCgroups: !!ownCgroups });
  } catch (error) {
    if (errorCode(error) === 'refused') return [errorMessage(error)];
    const { state } = berthPaths();
    // Otherwise the first call would wait for the supervisor all over again.
    if (!existsSync(join(state, 'agents', String(pid)))) indexAgent(state, pid, '-');
    return [`this session has no login environment, caps or clean-up, because ${errorMessage(error)}`];
  }
  if (joined.launched || hasEnvironment(joined.directory)) return joined.notices;
  const notices = await provideEnvironment(joined, pid).catch((error: unknown) => [
    `calls will lack the login environment, because ${errorMessage(error)}`,
  ]);
  return [...joined.notices, ...(ownCgroups && joined.created ? [ownCgroups] : []), ...notices];
}

async function provideEnvironment({ directory }: Joined, pid: number): Promise<string[]> {
  const own = processes.environment(pid);
  const env = Object.keys(own).length > 0 ? own : ownEnvironment();
  const cwd = currentDirectory();
  const place = { kind: claude.name, cwd, workspace: workspaceOf(cwd), env };
  const { set, unset, notices } = await ask<EnvChanges>('session.environment', place, {
    timeoutMs: ENVIRONMENT_WAIT_MS,
  });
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
  if (/^[\w-]+\.\d+$/.test(key)) replaceFile(join(directory, key), `${lines.join('\n')}\n`);
  // One that is removed by mistake is written again by the next call.
  for (const name of readdirSync(directory)) {
    const owner = Number(name.split('.')[1]);
    if (owner > 0 && name !== key && !processes.stat(owner)) rmSync(join(directory, name), { force: true });
  }
}
