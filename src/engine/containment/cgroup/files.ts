import { closeSync, constants, mkdirSync, openSync, readdirSync, rmdirSync, writeSync } from 'node:fs';
import { kernelValue } from '../../../base/config/memory-limit.js';
import { bestEffort, DENIED, type Expected, MISSING } from '../../../system/errors.js';
import { readText } from '../../../system/files.js';

/** The kernel's ways of refusing a change: the group has gone, is not ours, is in use, or does not take that value. */
export const REFUSED: Expected = [...MISSING, ...DENIED, 'ENODEV', 'EBUSY', 'EINVAL', 'ENOTSUP', 'EAGAIN'];

/** Never creates the file, so a directory that is not a cgroup is left as it was. */
export function put(group: string, file: string, value: string | number): boolean {
  const fd = bestEffort(REFUSED, () => openSync(`${group}/${file}`, constants.O_WRONLY));
  if (fd === undefined) return false;
  const written = bestEffort(REFUSED, () => writeSync(fd, String(value)));
  closeSync(fd);
  return written !== undefined;
}

export function readNumber(group: string, file: string): number | undefined {
  const value = Number.parseInt(readText(`${group}/${file}`) ?? '', 10);
  return Number.isNaN(value) ? undefined : value;
}

/** One line of a file such as `memory.events`. */
export function readCounter(group: string, file: string, key: string): number | undefined {
  const value = new RegExp(`^${key} (\\d+)`, 'm').exec(readText(`${group}/${file}`) ?? '')?.[1];
  return value === undefined ? undefined : Number(value);
}

export function makeGroup(group: string): void {
  bestEffort([...REFUSED, 'EEXIST'], () => mkdirSync(group));
}

/** A group whose children can have limits. It can hold no process itself. */
export function makeBranch(group: string): boolean {
  makeGroup(group);
  return put(group, 'cgroup.subtree_control', '+memory +pids');
}

/** Memory and swap have no common limit in cgroup v2. Each gets the whole, and the watchdog follows their sum. */
export function limitMemory(group: string, limit: number): boolean {
  put(group, 'memory.swap.max', kernelValue(limit));
  return put(group, 'memory.max', kernelValue(limit));
}

export function limitGroup(group: string, memory: number, tasks: number): boolean {
  return limitMemory(group, memory) && put(group, 'pids.max', tasks);
}

export function subgroups(group: string): string[] {
  const entries = bestEffort(REFUSED, () => readdirSync(group, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
}

export function isPopulated(group: string): boolean {
  return readCounter(group, 'cgroup.events', 'populated') === 1;
}

/** The kernel refuses for a group that still holds a process, so this can't harm one. */
export function removeGroup(group: string): void {
  for (const name of subgroups(group)) removeGroup(`${group}/${name}`);
  bestEffort([...REFUSED, 'ENOTEMPTY'], () => rmdirSync(group));
}
