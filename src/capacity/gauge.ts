import { confirmMemory, shareReader } from '../limits/watchdog/confirm-memory.js';
import type { ProcessSource, ProcessStat } from '../platform/types.js';

/** An exact reading is taken again once the resident size has changed by this part. */
const DRIFT = 0.125;

/**
 * Measures the memory that can't be reclaimed. A cgroup's counters include the file cache, and resident sizes count each
 * shared page many times, so either would make light commands look heavy. An exact reading is dear, so between two of
 * them the gauge follows the resident size.
 */
export class Gauge {
  #readings = new Map<string, { resident: number; exact: number }>();

  constructor(private readonly source: Pick<ProcessSource, 'proportionalMemory' | 'stat'>) {}

  /** Below `light` the resident size is near enough. */
  measure(key: string, processes: readonly ProcessStat[], light: number): number {
    const resident = processes.reduce((total, { rss }) => total + rss, 0);
    if (resident < light) return resident;
    let reading = this.#readings.get(key);
    if (!reading || Math.abs(resident - reading.resident) > DRIFT * reading.resident) {
      const shares = [...confirmMemory(processes, shareReader(this.source)).values()];
      // What has grown since the table was read would be counted again as drift.
      const exact = Math.min(
        resident,
        shares.reduce((total, share) => total + share, 0),
      );
      reading = { resident, exact };
      this.#readings.set(key, reading);
    }
    return Math.max(0, reading.exact + resident - reading.resident);
  }

  /** All but these get an exact reading when they are next measured. */
  keepOnly(keys: ReadonlySet<string>): void {
    for (const key of this.#readings.keys()) if (!keys.has(key)) this.#readings.delete(key);
  }
}
