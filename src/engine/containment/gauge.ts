import type { ProcessSource } from '../../system/source.js';
import type { ProcessStat } from '../../system/types.js';
import { confirmMemory, shareReader } from './watchdog/confirm-memory.js';

/** An exact reading is taken again once the quick one has changed by this part. */
const DRIFT = 0.2;

function sum(amounts: Iterable<number>): number {
  return [...amounts].reduce((total, amount) => total + amount, 0);
}

/** Only a child that has not run another program can share its parent's pages, and it then has that parent's name. */
function maySharePages(processes: readonly ProcessStat[]): boolean {
  // A few small subshells beside a compiler make no difference.
  const largest = processes.reduce((most, { rss }) => Math.max(most, rss), 0);
  const large = processes.filter(({ rss }) => rss >= largest / 8);
  return new Set(large.map(({ name }) => name)).size < large.length;
}

/**
 * Measures the memory that can't be reclaimed. A cgroup's counters include the file cache, and resident sizes count each
 * shared page many times, so either would make light commands look heavy. An exact reading takes so long that calls
 * could fill a ceiling meanwhile. So it is taken only of forked families, and between two the quick one is followed.
 */
export class Gauge {
  #readings = new Map<string, { quick: number; exact: number }>();

  constructor(
    private readonly source: Pick<ProcessSource, 'proportionalMemory' | 'stat'>,
    private readonly quickly: (one: ProcessStat) => number,
  ) {}

  measure(key: string, processes: readonly ProcessStat[]): number {
    const quick = sum(processes.map(this.quickly));
    if (!maySharePages(processes)) return quick;
    let reading = this.#readings.get(key);
    if (!reading || Math.abs(quick - reading.quick) > DRIFT * reading.quick) {
      // What has grown since the quick reading would be counted again as drift.
      reading = { quick, exact: Math.min(quick, this.measureExactly(processes)) };
      this.#readings.set(key, reading);
    }
    return Math.max(0, reading.exact + quick - reading.quick);
  }

  /** It also leaves out what a process has given back to the kernel, which only the dear reading shows. */
  measureExactly(processes: readonly ProcessStat[]): number {
    return sum(confirmMemory(processes, shareReader(this.source)).values());
  }

  /** All but these get an exact reading when they next need one. */
  keepOnly(keys: ReadonlySet<string>): void {
    for (const key of this.#readings.keys()) if (!keys.has(key)) this.#readings.delete(key);
  }
}
