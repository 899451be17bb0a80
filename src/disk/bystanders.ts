import type { ProcessInfo, Table } from '../ownership/table.js';
import type { DiskSource, SeenFile, Written } from '../platform/disk-types.js';
import { identityKey } from '../platform/processes.js';
import type { Writer } from './writers.js';

const SCAN_MS = 100;

/** The counters of every process that could be read, by its identity key. */
export type Counts = ReadonlyMap<string, Written>;

/** What all the machine's processes could have to do with a file's growth. Each scan is dear, and is made only if asked for. */
export class Bystanders {
  #holders: Map<string, number[]> | undefined;
  #counts: Map<string, Written> | undefined;

  constructor(
    private readonly source: DiskSource,
    private readonly table: Table,
    private readonly within: (path: string) => boolean,
    private readonly before: Counts,
  ) {}

  /** For the next look. */
  get counts(): Counts {
    return this.#counts ?? this.before;
  }

  /** Whether some process but this writer's has the file open for writing. */
  holdFile({ id }: SeenFile, writer: Writer): boolean {
    this.#holders ??= this.#readHolders();
    return !!this.#holders.get(id)?.some((holder) => !writer.processes.some(({ pid }) => pid === holder));
  }

  /** The most that any one process but this writer's has written since the last scan, or in all if it was not in that. */
  mostWritten(writer: Writer, amount: (written: Written) => number): number {
    this.#counts ??= this.#readCounts();
    const own = new Set(writer.processes.map(identityKey));
    let most = 0;
    for (const [key, now] of this.#counts) {
      const before = this.before.get(key);
      if (!own.has(key)) most = Math.max(most, amount(now) - (before ? amount(before) : 0));
    }
    return most;
  }

  #readHolders(): Map<string, number[]> {
    const holders = new Map<string, number[]>();
    this.#scan(({ pid }) => {
      for (const { id } of this.source.openForWriting(pid, this.within))
        holders.set(id, [...(holders.get(id) ?? []), pid]);
    });
    return holders;
  }

  #readCounts(): Map<string, Written> {
    const counts = new Map<string, Written>();
    this.#scan((one) => {
      const written = this.source.written(one.pid);
      if (written) counts.set(identityKey(one), written);
    });
    return counts;
  }

  /** The youngest come first, since there may not be time for all. The time is CPU time, so load does not shorten a scan. */
  #scan(read: (one: ProcessInfo) => void): void {
    const start = process.cpuUsage();
    for (const one of [...this.table.values()].sort((a, b) => b.start - a.start)) {
      read(one);
      const { user, system } = process.cpuUsage(start);
      if (user + system > 1000 * SCAN_MS) return;
    }
  }
}
