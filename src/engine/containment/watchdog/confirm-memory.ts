import type { ProcessSource } from '../../../system/source.js';
import type { ProcessStat } from '../../../system/types.js';

/** Reads a process's share of memory now. It is zero for a process that has gone. */
export type ReadShare = (process: ProcessStat) => number;

export function shareReader(source: Pick<ProcessSource, 'proportionalMemory' | 'stat'>): ReadShare {
  return ({ pid, start }): number => {
    const share = source.proportionalMemory(pid);
    // The table's figure must not stand in for a failed read: an exiting process has let go of its memory.
    const current = source.stat(pid);
    return current?.start === start ? (share ?? current.rss) : 0;
  };
}

/**
 * A child between `vfork` and `exec` runs in its parent's address space, so each of the two reports all of it. The child
 * shows by claiming about its parent's size as its own before it has used any CPU time.
 */
function borrowsAddressSpace(child: ProcessStat, share: number, parent: ProcessStat | undefined): boolean {
  if (!parent || child.cpuMs > 0) return false;
  return Math.abs(child.rss - parent.rss) < 0.1 * parent.rss && share > 0.6 * child.rss;
}

/**
 * What these processes are sure to hold, each shared page counted once. Shares are read one process at a time, and they
 * grow whenever a sibling exits, so one round can add up to far more than was ever in use. The lower of two rounds
 * can't: every process that still counts after the second was there throughout the first.
 */
export function confirmMemory<Process extends ProcessStat>(
  processes: readonly Process[],
  readShare: ReadShare,
): Map<Process, number> {
  const byPid = new Map(processes.map((one) => [one.pid, one]));
  const shares = new Map(processes.map((one) => [one, readShare(one)]));
  for (const [one, first] of shares) {
    const share = first === 0 ? 0 : Math.min(first, readShare(one));
    shares.set(one, borrowsAddressSpace(one, share, byPid.get(one.ppid)) ? 0 : share);
  }
  return shares;
}
