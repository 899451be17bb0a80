import type { Written } from '../../system/disk-types.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { identityKey } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';

function sumOf(readings: Iterable<Written>, field: keyof Written): number {
  let total = 0;
  for (const reading of readings) total += reading[field] ?? 0;
  return total;
}

/** What the system says that one writer's processes wrote, from one reading to the next. */
export class WriteCounter {
  #before = new Map<string, Written>();
  #latest = new Map<string, Written>();

  constructor(private readonly source: Pick<DiskSource, 'written' | 'printing'>) {}

  /** What they wrote since the last reading, or since their start. Nothing where the system keeps no count. */
  read(processes: readonly Identity[]): Written | undefined {
    this.#before = this.#latest;
    this.#latest = new Map();
    for (const one of processes) {
      const written = this.source.written(one.pid);
      if (written) this.#latest.set(identityKey(one), written);
    }
    const [first] = this.#latest.values();
    if (!first) return undefined;
    // A child's count passes to the parent that waits for it, so only the sum is steady.
    const rise = (field: keyof Written): number =>
      Math.max(0, sumOf(this.#latest.values(), field) - sumOf(this.#before.values(), field));
    const toDisk = first.toDisk === undefined ? undefined : rise('toDisk');
    return { toDisk, toAnything: rise('toAnything'), operations: rise('operations') };
  }

  /** The most that they can have printed for the agent between the last two readings. */
  printed(processes: readonly Identity[]): number {
    const pids = new Set(this.source.printing(processes.map(({ pid }) => pid)));
    const keys = processes.filter(({ pid }) => pids.has(pid)).map(identityKey);
    const bytesIn = (readings: ReadonlyMap<string, Written>): number =>
      keys.reduce((total, key) => total + (readings.get(key)?.toAnything ?? 0), 0);
    return Math.max(0, bytesIn(this.#latest) - bytesIn(this.#before));
  }
}
