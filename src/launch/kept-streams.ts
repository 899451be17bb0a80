// Which of the caller's streams a kept command gets. As under `nohup`, it has all that the command line gave it.

import { type BigIntStats, fstatSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { isatty } from 'node:tty';
import { descriptors } from '../system/descriptors.js';
import { bestEffort, MISSING } from '../system/errors.js';
import { lineage } from '../system/processes.js';
import { known } from '../system/reading.js';

/** `log` is Berth's file of the command's output. */
export type Destination = number | 'ignore' | 'log';

function isNull(file: BigIntStats): boolean {
  return file.isCharacterDevice() && file.rdev === bestEffort(MISSING, () => statSync(devNull, { bigint: true }).rdev);
}

/** The first process of the agent's call that this one runs in. Null if no agent runs it. */
function firstOfCall(): number | null | undefined {
  if (!process.env.BERTH_STATE && !process.env.AI_AGENT) return null;
  const [self, ...ancestors] = lineage(process.pid);
  const wrapper = ancestors.find(({ pid }) => String(pid) === process.env.BERTH_CALL);
  return (wrapper ?? ancestors.find(({ pid }) => pid === self?.sid))?.pid;
}

/** An agent may collect a whole call's output in a file that it later deletes. That is its first process's output too. */
function isOwnFile(file: BigIntStats): boolean {
  const first = firstOfCall();
  return first === null || (first !== undefined && descriptors.isOutputOf?.(first, file) === false);
}

/**
 * Whether a pipe leads on to another command. Whoever reads it from above, as an agent does and a shell does for
 * `$(...)`, is waiting for `berth keep` to finish, and would wait for as long as the command held it open.
 */
function isPipeline(fd: number): boolean {
  const above = lineage(process.ppid).map(({ pid }) => pid);
  const channels = known(descriptors.channels?.([process.pid, ...above]));
  const own = channels?.get(process.pid)?.find((channel) => channel.fd === fd);
  if (!own) return false;
  // Codex hides its descriptors, but it gave its end to the call's first process.
  const isCalls = channels?.get(firstOfCall() ?? 0)?.some((other) => other.fd <= 2 && other.end === own.end);
  return !isCalls && !above.some((pid) => channels?.get(pid)?.some(({ end }) => end === own.farEnd));
}

function destinationOf(fd: number, isTaken: boolean): Destination {
  const file = bestEffort(['EBADF'], () => fstatSync(fd, { bigint: true }));
  if (!file || isNull(file)) return 'ignore';
  return !isTaken && (file.isFile() ? isOwnFile(file) : file.isFIFO() && isPipeline(fd)) ? fd : 'log';
}

/** Input, output and error. `ownsStdout` says that this process prints its answer there, so the command must not. */
export function keptStreams(ownsStdout: boolean): Destination[] {
  return [isatty(0) ? 'ignore' : 0, destinationOf(1, ownsStdout), destinationOf(2, false)];
}
