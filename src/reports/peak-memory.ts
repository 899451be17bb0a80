import { confirmMemory } from '../engine/containment/watchdog/confirm-memory.js';
import type { Engine } from '../engine/engine.js';
import type { ProcessStat } from '../system/types.js';

/** A difference of less than this part, or of fewer than this many bytes, is not worth an exact reading. */
const SLACK = { share: 0.1, bytes: 32 * 2 ** 20 };
const READ_EVERY_MS = 1000;
/** An exact reading covers only the largest processes, so that a fork storm does not hold the supervisor up. */
const MOST_READ = 64;

function total(amounts: Iterable<number>): number {
  return [...amounts].reduce((sum, amount) => sum + amount, 0);
}

function isWellAbove(amount: number, other: number): boolean {
  return amount - other > Math.max(SLACK.bytes, SLACK.share * other);
}

/**
 * Gives a function that takes a sample of one session's processes, and raises its peak to what they hold.
 * A forked child shares its parent's pages and has its name, so only the largest process of each name counts. The
 * others need an exact reading, which is slow. It is taken only if it could raise the peak and their size has changed.
 */
export function memorySampler(
  engine: Pick<Engine, 'source' | 'clock' | 'later'>,
  totals: { peakMemory: number },
): (processes: readonly ProcessStat[]) => void {
  let lastReading = { at: Number.NEGATIVE_INFINITY, resident: 0 };
  const raise = (amounts: Iterable<number>): void => {
    totals.peakMemory = Math.max(totals.peakMemory, total(amounts));
  };
  return (processes): void => {
    const largest = new Map<string, number>();
    let resident = 0;
    for (const { name, rss } of processes) {
      largest.set(name, Math.max(rss, largest.get(name) ?? 0));
      resident += rss;
    }
    raise(largest.values());
    const hasChanged = isWellAbove(resident, lastReading.resident) || isWellAbove(lastReading.resident, resident);
    if (!hasChanged || !isWellAbove(resident, totals.peakMemory)) return;
    const at = engine.clock.elapsed();
    if (at - lastReading.at < READ_EVERY_MS) return;
    lastReading = { at, resident };
    // This pass may have a stop to begin, which must not wait for the reading.
    engine.later(0, 'measuring a session', () => {
      const read = processes.toSorted((a, b) => b.rss - a.rss).slice(0, MOST_READ);
      raise(confirmMemory(read, ({ pid }) => engine.source.proportionalMemory(pid) ?? 0).values());
    });
  };
}
