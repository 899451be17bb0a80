// A memory limit is a number of bytes. "auto" and "off" are two numbers that no machine reaches, so that limits can be
// compared and stored alike.
import { machineMemory } from '../../system/memory.js';
import { formatSize, parseSize, SIZE_FORMS } from '../text/units.js';

/** No fixed size: a command is stopped only when the machine is about to run out. */
export const AUTO: number = 2 ** 52;
/** Not even then. */
export const OFF: number = AUTO + 1;

export const MEMORY_LIMIT_FORMS: string = `${SIZE_FORMS}, "auto" or "off"`;

export function isFixed(limit: number): boolean {
  return limit < AUTO;
}

export function parseMemoryLimit(text: string): number | undefined {
  const word = text.trim().toLowerCase();
  if (word === 'auto') return AUTO;
  if (word === 'off' || word === 'false') return OFF;
  const bytes = parseSize(text, machineMemory());
  return bytes !== undefined && isFixed(bytes) ? bytes : undefined;
}

export function formatMemoryLimit(limit: number): string {
  if (isFixed(limit)) return formatSize(limit);
  return limit === OFF ? 'off' : 'auto';
}

/** For JSON, where a limit is always a size. Without a fixed one, that is the machine's. */
export function limitInBytes(limit: number): number {
  return isFixed(limit) ? limit : machineMemory();
}

export function capsInBytes<Caps extends { callMemory?: number; treeMemory?: number }>(caps: Caps): Caps {
  const { callMemory, treeMemory } = caps;
  return {
    ...caps,
    ...(callMemory && { callMemory: limitInBytes(callMemory) }),
    ...(treeMemory && { treeMemory: limitInBytes(treeMemory) }),
  };
}

/** As a cgroup's files take it. */
export function kernelValue(limit: number): string {
  return isFixed(limit) ? String(limit) : 'max';
}
