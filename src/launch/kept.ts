import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fstatSync, openSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { ask } from '../client/connect.js';
import type { Kept } from '../client/messages/sessions.js';
import { storedCommand } from '../log/commands/stored.js';
import { logEvent } from '../log/events.js';
import { setMark } from '../ownership/marks.js';
import { KEPT } from '../ownership/owner.js';
import { ensureDirectory } from '../platform/files.js';
import { berthPaths, currentDirectory } from '../platform/paths.js';
import { identify, processes } from '../platform/processes.js';
import { spawnDetached } from '../platform/spawn.js';
import { attempt, BerthError, errorCode, errorMessage } from '../text/errors.js';
import { say } from '../text/printable.js';

const OUTPUT_KEPT_MS = 14 * 24 * 3600_000;

/** A pipe would hold up whoever reads this command's output, and a terminal may close under the kept process. */
function outlastsCaller(fd: number): boolean {
  const found = attempt(() => fstatSync(fd));
  return !!found && (found.isFile() || (found.isCharacterDevice() && !isatty(fd)));
}

function openOutput(state: string): { path: string; fd: number } {
  const directory = join(state, 'kept');
  ensureDirectory(directory);
  for (const old of readdirSync(directory).map((name) => join(directory, name))) {
    attempt(() => Date.now() - statSync(old).mtimeMs > OUTPUT_KEPT_MS && rmSync(old));
  }
  const path = join(directory, `${Date.now()}-${process.pid}.log`);
  return { path, fd: openSync(path, 'a', 0o600) };
}

/** Frees this process. With the supervisor hung, the mark on the process itself is enough. */
async function leaveSession(): Promise<string | null> {
  const self = identify(process.pid);
  // Done even after an answer, since the caller may be a broker's child and no session's.
  const mark = (): boolean => !!self && setMark(processes, self, KEPT);
  try {
    const { session } = await ask('process.leave', {}, { timeoutMs: 5000 });
    mark();
    return session;
  } catch (error) {
    if (!mark()) say(`the command may end with the session: ${errorMessage(error)}`);
    return null;
  }
}

/** Starts a command that belongs to no session, in a process session of its own so that the agent can't end it either. */
export async function startKept([program = '', ...args]: string[]): Promise<Kept & { output: string | null }> {
  const { state } = berthPaths();
  const session = await leaveSession();
  const output = [1, 2].every(outlastsCaller) ? undefined : attempt(() => openOutput(state));
  const streams = [1, 2].map((fd) => (outlastsCaller(fd) ? fd : (output?.fd ?? 'ignore')));
  const { BERTH_SESSION: _session, BERTH_CALL: _call, ...env } = process.env;
  let child: ChildProcess;
  try {
    child = spawnDetached([program, ...args], { env, stdio: ['ignore', ...streams] });
    await once(child, 'spawn');
  } catch (error) {
    throw new BerthError('spawn', `can't start ${program} (${errorCode(error)}). Check the name and PATH.`);
  }
  child.unref();
  const pid = child.pid as number;
  if (session) {
    const command = storedCommand({ argv: [program, ...args], env, cwd: currentDirectory() });
    logEvent(state, {
      event: 'spared',
      session,
      pid,
      command,
      reason: 'kept on request',
      message: `spared ${command} (pid ${pid}): kept on request`,
    });
  }
  return { pid, session, output: output?.path ?? null };
}
