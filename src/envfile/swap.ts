import { appendFileSync, linkSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { rename, replaceFile } from '../platform/files.js';
import { stillHasWriter } from '../platform/open-files.js';
import { attempt } from '../text/errors.js';
import { pause } from './turns.js';

// Where other processes can't be kept out, the file is replaced and the old inode keeps a name, FILE.berth-old.ID.N.
// What a writer adds to it past its first N bytes is carried over, now or by a later edit.

/** Time for a writer that found the old inode by its name to finish opening it. */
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
  const rest = carryOver(path, old, false);
  pause(SETTLE_MS);
  drain(path, rest);
}

export function oldInodesOf(path: string): string[] {
  const prefix = `${basename(path)}.berth-old.`;
  return (attempt(() => readdirSync(dirname(path))) ?? [])
    .filter((name) => name.startsWith(prefix) && /^\d+\.\d+$/.test(name.slice(prefix.length)))
    .sort()
    .map((name) => join(dirname(path), name));
}

export function drain(path: string, old: string): void {
  const [live, found] = [statSync(path, { bigint: true }), statSync(old, { bigint: true })];
  // The same inode means that a swap was killed before it replaced anything.
  if (live.ino === found.ino) {
    rmSync(old);
    return;
  }
  const finished = !(stillHasWriter(old) ?? Date.now() - Number(found.mtimeMs) < FORGET_AFTER_MS);
  const rest = carryOver(path, old, finished);
  if (finished) rmSync(rest, { force: true });
}

/** Returns the old inode's new name. */
function carryOver(path: string, old: string, finished: boolean): string {
  const stem = old.slice(0, old.lastIndexOf('.') + 1);
  const from = Number(old.slice(stem.length));
  const bytes = readFileSync(old);
  const to = finished ? bytes.length : bytes.lastIndexOf('\n') + 1;
  if (to <= from) return old;
  appendFileSync(path, bytes.subarray(from, to));
  rename(old, `${stem}${to}`);
  return `${stem}${to}`;
}
