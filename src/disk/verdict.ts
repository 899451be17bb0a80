// Which call, if any, is to be stopped for filling a file system.

const MIB = 1024 ** 2;
/** What a call may add below the floor: a quarter of what is free, within these bounds. */
const ALLOWANCE = { least: MIB, share: 1 / 4, most: 64 * MIB } as const;

/** A call's part in the growth of one file system, in bytes. Tally explains the three amounts. */
export interface Share {
  total: number;
  recent: number;
  latest: number;
  /** The floor that holds for its session. */
  floor: number;
}

export function allowanceWith(free: number): number {
  return Math.min(ALLOWANCE.most, Math.max(ALLOWANCE.least, ALLOWANCE.share * free));
}

/**
 * The fastest writer is the culprit, if it is still writing, has written more than a little, and the calls together
 * cause at least half of the loss. Where somebody else causes most of it, no stop would save the file system.
 */
export function findCulprit<Suspect extends Share>(
  suspects: readonly Suspect[],
  free: number,
  recentLoss: number,
): Suspect | undefined {
  const [fastest] = [...suspects].sort((a, b) => b.recent - a.recent);
  if (!fastest || free >= fastest.floor || fastest.latest <= 0 || fastest.total <= allowanceWith(free))
    return undefined;
  const together = suspects.reduce((total, { recent }) => total + recent, 0);
  return together >= recentLoss / 2 ? fastest : undefined;
}
