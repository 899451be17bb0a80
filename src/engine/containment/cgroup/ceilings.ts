import { AUTO, isFixed, OFF } from '../../../base/config/memory-limit.js';
import type { Workload } from '../containment.js';
import { limitMemory, readNumber } from './files.js';
import type { Groups } from './groups.js';
import { LEAST_LEFT, leftIn } from './left-files.js';
import { MachineBound } from './machine-bound.js';

/** Keeps the kernel's limits on the trees, and on all of them together, in step with the config and the machine. */
export class Ceilings {
  readonly #all: MachineBound;
  /** The last limit for all trees that was written in place of the bound. */
  #total: number | undefined;
  /** An earlier supervisor may have raised a ceiling. */
  #mayBeRaised = true;

  constructor(private readonly groups: Groups) {
    this.#all = new MachineBound(groups.work);
  }

  /** Returns how much the commands may grow before this must be called again. */
  follow({ sessions, totalMemory, machine }: Pick<Workload, 'sessions' | 'totalMemory' | 'machine'>): number {
    const grouped = sessions.filter((session) => session.grouped);
    if (grouped.length === 0) return Number.POSITIVE_INFINITY;
    const left = leftIn(this.groups.work);
    if (left > 0 || this.#mayBeRaised) {
      const ceilings = new Map(grouped.map((session) => [this.groups.tree(session), session.caps.treeMemory]));
      for (const [tree, ceiling] of ceilings) if (isFixed(ceiling)) raiseForFiles(tree, ceiling);
    }
    this.#mayBeRaised = left > 0;

    const isExempt = grouped.some(({ caps }) => caps.callMemory === OFF || caps.treeMemory === OFF);
    const isBound = totalMemory === AUTO && !isExempt && machine;
    const total = isBound ? AUTO : totalMemory + (isFixed(totalMemory) ? left : 0);
    if (total !== this.#total || (!isBound && this.#all.isSet)) this.#all.set(total);
    this.#total = total;
    return isBound ? this.#all.follow(machine) : Number.POSITIVE_INFINITY;
  }
}

function raiseForFiles(tree: string, ceiling: number): void {
  const bytes = ceiling + leftIn(tree);
  if (Math.abs((readNumber(tree, 'memory.max') ?? 0) - bytes) >= LEAST_LEFT / 2) limitMemory(tree, bytes);
}
