// The bounded files that brokers and kept processes write their output to.
import { closeSync, openSync, readdirSync, readSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort } from '../../system/errors.js';
import { ensureDirectory, replaceFile } from '../../system/files.js';
import { DISK_REFUSALS } from './events.js';

export const LOG_LIMIT: number = 1024 * 1024;
const LAST_LINES = 10;
const LAST_BYTES = 2000;

export function sizeOf(file: string): number {
  return bestEffort(DISK_REFUSALS, () => statSync(file).size) ?? 0;
}

export function readRange(file: string, offset: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  const fd = bestEffort(DISK_REFUSALS, () => openSync(file, 'r'));
  if (fd === undefined) return buffer.subarray(0, 0);
  const count = bestEffort(DISK_REFUSALS, () => readSync(fd, buffer, 0, length, offset));
  closeSync(fd);
  return buffer.subarray(0, count ?? 0);
}

/** The last `limit` bytes of a file. */
export function readEnd(file: string, limit: number): Buffer {
  const size = sizeOf(file);
  return readRange(file, Math.max(0, size - limit), Math.min(size, limit));
}

/** Copied and cut in place, since its writer holds the file open. A pipe would break when the supervisor dies. */
function rotate(log: string): void {
  bestEffort(DISK_REFUSALS, () => replaceFile(`${log}.1`, readEnd(log, LOG_LIMIT)));
  bestEffort(DISK_REFUSALS, () => truncateSync(log));
}

/** True if the log had passed its limit. */
export function trimLog(log: string): boolean {
  const over = sizeOf(log) > LOG_LIMIT;
  if (over) rotate(log);
  return over;
}

/** For a new run, whose last lines must not be mixed with the run's before. Nothing if the disk refuses. */
export function openLog(log: string): number | undefined {
  if (sizeOf(log) > 0) rotate(log);
  return bestEffort(DISK_REFUSALS, () => {
    ensureDirectory(dirname(log));
    return openSync(log, 'a', 0o600);
  });
}

export function lastLines(log: string): string[] {
  const lines = readEnd(log, LAST_BYTES).toString().split(/\r?\n/);
  return lines.filter((line) => line.trim()).slice(-LAST_LINES);
}

export function removeLog(log: string): void {
  for (const file of [log, `${log}.1`]) bestEffort(DISK_REFUSALS, () => rmSync(file, { force: true }));
}

/** Removes the files that nobody has written to for this long, but for those that `isWanted`. */
export function removeOldFiles(directory: string, ageMs: number, isWanted: (file: string) => boolean): void {
  for (const file of (bestEffort(DISK_REFUSALS, () => readdirSync(directory)) ?? []).map((name) =>
    join(directory, name),
  )) {
    if (!isWanted(file)) bestEffort(DISK_REFUSALS, () => Date.now() - statSync(file).mtimeMs > ageMs && rmSync(file));
  }
}
