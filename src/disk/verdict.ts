// Which call, if any, is to be stopped for filling a file system.

/** A call is a runaway only once it has taken this many times what is left, which is nine tenths of what was free. */
const TAKEN_TO_LEFT = 9;

/** A call's part in the growth of one file system, in bytes. Tally explains the three amounts. */
export interface Share {
  total: number;
  recent: number;
  latest: number;
  /** The floor that holds for its session. */
  floor: number;
}

/**
 * The fastest writer is the culprit, if it is still writing, has taken nearly all that was free, and the calls together
 * cause at least half of the loss. Where somebody else causes most of it, no stop would save the file system.
 */
export function findCulprit<Suspect extends Share>(
  suspects: readonly Suspect[],
  free: number,
  recentLoss: number,
): Suspect | undefined {
  const [fastest] = [...suspects].sort((a, b) => b.recent - a.recent);
  if (!fastest || free >= fastest.floor || fastest.latest <= 0 || fastest.total <= TAKEN_TO_LEFT * free)
    return undefined;
  const together = suspects.reduce((total, { recent }) => total + recent, 0);
  return together >= recentLoss / 2 ? fastest : undefined;
}
