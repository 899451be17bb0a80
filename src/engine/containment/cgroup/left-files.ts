// The kernel charges a file in RAM to the group that wrote it, and to those above, even after the group has gone. No kill
// would free that memory, so the ceilings are raised by as much. Otherwise the next small call would die for it.
import { join } from 'node:path';
import { isPopulated, readCounter, subgroups } from './files.js';

/** The helper reports this in place of a cap, and so waits until the supervisor has made room for the files. */
export const LEFT_FILES = 'left-files';
/** Less than this is not worth making room for. */
export const LEAST_LEFT: number = 1024 ** 2;

function inMemory(group: string): number {
  return readCounter(group, 'memory.stat', 'shmem') ?? 0;
}

/** What the groups at or below this one hold that still have a process. */
function inUse(group: string): number {
  if (!isPopulated(group)) return 0;
  if (/\/(call-\d+|other)$/.test(group)) return inMemory(group);
  return subgroups(group).reduce((total, name) => total + inUse(join(group, name)), 0);
}

/** The bytes of files in RAM that are charged to a tree, or to all of them, and to nothing that still runs. */
export function leftIn(group: string): number {
  if (inMemory(group) < LEAST_LEFT) return 0;
  // The whole is read last, so that a call which is writing just now can only make the result too large.
  const used = inUse(group);
  const left = inMemory(group) - used;
  return left < LEAST_LEFT ? 0 : left;
}
