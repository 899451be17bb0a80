import { availableParallelism, getPriority, setPriority } from 'node:os';
import { bestEffort } from '../../../system/errors.js';
import { sameProcess } from '../../../system/processes.js';
import type { ProcessSource } from '../../../system/source.js';
import type { Identity } from '../../../system/types.js';

const NICE = 10;
const BUSY_CPU_MS = 1000;
const CORES: number = availableParallelism();

/**
 * The scheduler shares by process, so a parallel build can starve the agent and the watchdog alike.
 * True once the call's priority has been lowered, which what it starts later inherits.
 */
export function yieldCpu(source: ProcessSource, members: readonly Identity[], cpuMs: number): boolean {
  if (members.length <= CORES || cpuMs < BUSY_CPU_MS) return false;
  for (const member of members.filter((one) => sameProcess(source.stat(one.pid), one))) {
    // Node gives this one code both for a process that has gone and for one that is another user's.
    bestEffort(['ERR_SYSTEM_ERROR'], () => setPriority(member.pid, Math.max(NICE, getPriority(member.pid))));
  }
  return true;
}
