// Pauses and resumes processes where no cgroup can freeze them. Nothing here ends a process.
import { sleepSync } from '../../system/clock.js';
import type { ProcessSource } from '../../system/source.js';
import type { Identity, ProcessStat } from '../../system/types.js';

/** How long one generation gets to come to a stop. A process that waits for a disk takes longer, and sees nothing meanwhile. */
const MOST_WAIT_MS = 20;

/** Parents come before their children. */
export function generations<Process extends ProcessStat>(processes: readonly Process[]): Process[][] {
  const found: Process[][] = [];
  for (let rest = [...processes]; rest.length > 0; ) {
    const pids = new Set(rest.map(({ pid }) => pid));
    const tops = rest.filter(({ ppid }) => !pids.has(ppid));
    // Reused pids can make a table seem to have a cycle.
    found.push(tops.length > 0 ? tops : rest);
    rest = tops.length > 0 ? rest.filter(({ ppid }) => pids.has(ppid)) : [];
  }
  return found;
}

/** A shell with job control that saw its child stop would give it up as suspended. So each parent has stopped first. */
export function suspend(source: Pick<ProcessSource, 'signal' | 'stat'>, processes: readonly ProcessStat[]): void {
  const parents = new Set(processes.map(({ ppid }) => ppid));
  for (const generation of generations(processes)) {
    const awaited = generation.filter((one) => source.signal(one, 'SIGSTOP') === 'sent' && parents.has(one.pid));
    const isMoving = ({ pid }: Identity): boolean => source.stat(pid)?.stopped === false;
    for (let waited = 0; waited < MOST_WAIT_MS && awaited.some(isMoving); waited++) sleepSync(1);
  }
}

/** The same without waiting for the parents, where every millisecond counts. */
export function suspendAtOnce(source: Pick<ProcessSource, 'signal'>, processes: readonly Identity[]): void {
  for (const one of processes) source.signal(one, 'SIGSTOP');
}

/** Give children before their parents, so that no parent wakes to find a stopped child. */
export function proceed(source: Pick<ProcessSource, 'signal'>, processes: readonly Identity[]): void {
  for (const one of processes) source.signal(one, 'SIGCONT');
}
