import { lstatSync, type Stats } from 'node:fs';
import type { SeenFile } from './disk-types.js';
import { bestEffort, UNREACHABLE } from './errors.js';

export const BLOCK_BYTES = 512;

export function seenFile(path: string, { dev, ino, blocks, birthtimeMs, ctimeMs, nlink }: Stats): SeenFile {
  const times = { bornAt: birthtimeMs || ctimeMs, changedAt: ctimeMs };
  return { id: `${dev}:${ino}`, path, size: blocks * BLOCK_BYTES, ...times, deleted: nlink === 0 };
}

export function entryAt(path: string): Stats | undefined {
  return bestEffort(UNREACHABLE, () => lstatSync(path, { throwIfNoEntry: false }));
}

export function fileAt(path: string): SeenFile | undefined {
  const found = entryAt(path);
  return found?.isFile() ? seenFile(path, found) : undefined;
}
