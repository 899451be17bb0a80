import { appendFileSync, linkSync, readFileSync, rmSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { sleepSync } from '../../system/clock.js';
import { listIfPresent, rename, replaceFile } from '../../system/files.js';
import { stillHasWriter } from '../../system/locks.js';

// Where other processes can't be kept out, the file is replaced and the old inode keeps a name, FILE.berth-old.ID.N.
// What a writer adds to it past its first N bytes is carried over, now or by a later edit.
// That no process has it open proves nothing: an `open` may be under way, or on another host. So it stays for a day.

/** Most writers that found the old inode by its name have written by then, and need not wait for a later edit. */
const SETTLE_MS = 50;
const FORGET_AFTER_MS = 24 * 3600_000;

/** Replaces the first `size` bytes of the file with `content`. */
export function swapFile(path: string, size: number, content: string): void {
  const old = `${path}.berth-old.${Date.now()}.${size}`;
  linkSync(path, old);
  try {
    replaceFile(path, Buffer.from(content, 'latin1'), statSync(old).mode & 0o777);
  } catch (error) {
    rmSync(old, { force: true });
    throw error;
  }
  carryOver(path, old, false);
  sleepSync(SETTLE_MS);
  for (const grown of oldInodesToDrain(path)) drain(path, grown);
}

function carriedOf(old: string): number {
  return Number(old.slice(old.lastIndexOf('.') + 1));
}

/** The change time covers the swap itself, and every write since. */
function isExpired({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > FORGET_AFTER_MS;
}

/** The file's old inodes that have gained bytes or can go, oldest first. */
export function oldInodesToDrain(path: string): string[] {
  const prefix = `${basename(path)}.berth-old.`;
  return listIfPresent(dirname(path))
    .filter((name) => name.startsWith(prefix) && /^\d+\.\d+$/.test(name.slice(prefix.length)))
    .sort()
    .map((name) => join(dirname(path), name))
    .filter((old) => {
      const found = statSync(old, { throwIfNoEntry: false });
      return found && (found.size > carriedOf(old) || isExpired(found) || isSameFile(path, old));
    });
}

/** True after a swap that was killed before it replaced anything. */
function isSameFile(path: string, old: string): boolean {
  const [live, found] = [path, old].map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }));
  return live?.ino === found?.ino;
}

export function drain(path: string, old: string): void {
  if (isSameFile(path, old)) {
    rmSync(old);
    return;
  }
  const expired = isExpired(statSync(old));
  const finished = !(stillHasWriter(old) ?? !expired);
  const rest = carryOver(path, old, finished);
  if (finished && expired) rmSync(rest, { force: true });
}

/** Returns the old inode's new name. */
function carryOver(path: string, old: string, finished: boolean): string {
  const stem = old.slice(0, old.lastIndexOf('.') + 1);
  const from = carriedOf(old);
  const bytes = readFileSync(old);
  const to = finished ? bytes.length : bytes.lastIndexOf('\n') + 1;
  if (to <= from) return old;
  appendFileSync(path, bytes.subarray(from, to));
  rename(old, `${stem}${to}`);
  return `${stem}${to}`;
}
