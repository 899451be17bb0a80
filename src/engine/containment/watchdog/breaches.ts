import type { ProcessStat, Usage } from '../../../system/types.js';
import { type Breach, UNLIMITED } from '../breach.js';
import { confirmMemory, type ReadShare } from './confirm-memory.js';

/** Processes that are measured and stopped together, with the limits that apply to them. */
export interface Sampled {
  tree: string;
  processes: readonly ProcessStat[];
  filesInMemory?: number;
  /** The bytes in swap, which resident sizes leave out. */
  swapped?: number;
  /** An MCP server or a hook has no cap of its own. */
  cap: Usage | undefined;
  /** A cap on processes, without their threads. */
  mostProcesses?: number;
  ceiling: Usage;
}

export interface Findings<U extends Sampled> {
  usage: Map<U, Usage>;
  breaches: Map<U, Breach>;
  /** How much could be added anywhere before some limit is passed. */
  headroom: Usage;
}

function sum<T>(items: Iterable<T>, amount: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amount(item);
  return total;
}

/**
 * Applies the caps to one sample. Summed RSS counts a shared page once for each process, so it only raises a suspicion,
 * which the dearer `confirmMemory` must confirm. At a ceiling the largest unit goes, as it would under the kernel.
 */
export function findBreaches<U extends Sampled>(
  units: readonly U[],
  totalMemory: number,
  readShare: ReadShare,
): Findings<U> {
  const usage = new Map<U, Usage>();
  const breaches = new Map<U, Breach>();
  const headroom: Usage = { ...UNLIMITED };
  const confirmed = new Set<U>();
  const trees = new Map<string, U[]>();
  for (const unit of units) {
    usage.set(unit, {
      memory: sum(unit.processes, (one) => one.rss) + (unit.filesInMemory ?? 0) + (unit.swapped ?? 0),
      tasks: sum(unit.processes, (one) => one.threads),
    });
    const tree = trees.get(unit.tree);
    if (tree) tree.push(unit);
    else trees.set(unit.tree, [unit]);
  }
  const usageOf = (unit: U): Usage => usage.get(unit) as Usage;

  function apply(group: readonly U[], kind: Breach['kind'], scope: Breach['scope'], limit: number): void {
    const standing = group.filter((unit) => !breaches.has(unit));
    const amount = (unit: U): number => usageOf(unit)[kind];
    if (kind === 'memory' && sum(standing, amount) > limit) {
      const suspects = standing.filter((one) => !confirmed.has(one));
      const shares = confirmMemory(
        suspects.flatMap((unit) => unit.processes),
        readShare,
      );
      for (const unit of suspects) {
        confirmed.add(unit);
        usageOf(unit).memory = sum(unit.processes, (one) => shares.get(one) ?? 0) + (unit.filesInMemory ?? 0);
      }
    }
    let used = sum(standing, amount);
    for (const unit of used > limit ? standing.sort((a, b) => amount(b) - amount(a)) : []) {
      if (used <= limit) break;
      breaches.set(unit, { kind, scope, limit, peak: amount(unit) });
      used -= amount(unit);
    }
    headroom[kind] = Math.min(headroom[kind], limit - used);
  }

  for (const unit of units) {
    const [limit, peak] = [unit.mostProcesses ?? UNLIMITED.tasks, unit.processes.length];
    if (peak > limit) breaches.set(unit, { kind: 'tasks', scope: 'call', limit, peak });
    else headroom.tasks = Math.min(headroom.tasks, limit - peak);
  }
  for (const kind of ['tasks', 'memory'] as const) {
    for (const unit of units) if (unit.cap) apply([unit], kind, 'call', unit.cap[kind]);
  }
  for (const kind of ['tasks', 'memory'] as const) {
    for (const tree of trees.values()) apply(tree, kind, 'tree', (tree[0] as U).ceiling[kind]);
  }
  apply(units, 'memory', 'total', totalMemory);
  return { usage, breaches, headroom };
}
