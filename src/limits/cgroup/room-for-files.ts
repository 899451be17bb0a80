import type { Workload } from '../containment.js';
import { put, readNumber } from './files.js';
import type { Groups } from './groups.js';
import { LEAST_LEFT, leftIn } from './left-files.js';

/** Keeps the ceilings above what finished calls have left in RAM, and lowers them again when that is deleted. */
export class RoomForFiles {
  /** An earlier supervisor may have raised a ceiling. */
  #mayBeRaised = true;

  constructor(private readonly groups: Groups) {}

  follow({ sessions, units, totalMemory }: Workload): void {
    // Files are left when a call ends, and a ceiling matters only while one runs.
    if (!units.some(({ call, session }) => call !== undefined && session.grouped)) return;
    const left = leftIn(this.groups.work);
    if (left === 0 && !this.#mayBeRaised) return;
    this.#mayBeRaised = left > 0;
    setCeiling(this.groups.work, totalMemory + left);
    const grouped = sessions.filter((session) => session.grouped);
    const ceilings = new Map(grouped.map((session) => [this.groups.tree(session), session.caps.treeMemory]));
    for (const [tree, ceiling] of ceilings) setCeiling(tree, ceiling + leftIn(tree));
  }
}

function setCeiling(group: string, bytes: number): void {
  const current = readNumber(group, 'memory.max') ?? 0;
  if (Math.abs(current - bytes) >= LEAST_LEFT / 2) put(group, 'memory.max', bytes);
}
