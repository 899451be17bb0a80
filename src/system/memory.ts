import { totalmem } from 'node:os';

/** The memory that percentages refer to: a container's limit where there is one. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}
