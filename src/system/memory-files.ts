import { lstatSync, mkdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from './errors.js';

const TMPFS = 0x01021994;
const RAMFS = 0x858458f6;

/** A private directory whose files are verified to live in RAM. Only Linux has one. */
export function memoryDirectory(): string | undefined {
  const uid = process.platform === 'linux' ? process.getuid?.() : undefined;
  if (uid === undefined) return undefined;
  // A sandbox has a /dev of its own, so the first is preferred.
  return [join('/run/user', String(uid), 'berth-memory'), join('/dev/shm', `berth-memory-${uid}`)].find((path) =>
    attempt(() => {
      attempt(() => mkdirSync(path, 0o700));
      const found = lstatSync(path);
      const isPrivate = found.isDirectory() && found.uid === uid && (found.mode & 0o777) === 0o700;
      return isPrivate && [TMPFS, RAMFS].includes(statfsSync(path).type);
    }),
  );
}
