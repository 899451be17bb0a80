import { getPriority, setPriority } from 'node:os';
import { bestEffort } from './errors.js';

/** Leaves a priority that is lower already. On Linux it acts on one thread. */
export function raiseNice(id: number, nice: number): void {
  // Node gives this one code both for a process that has gone and for one that is another user's.
  bestEffort(['ERR_SYSTEM_ERROR'], () => setPriority(id, Math.max(nice, getPriority(id))));
}
