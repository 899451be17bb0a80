import type { SeenFile, Written } from '../../system/disk-types.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { fileAt } from '../../system/seen-file.js';
import type { Identity } from '../../system/types.js';
import { heldByOthers } from './rule.js';
import { WriteCounter } from './write-counter.js';

/** A file's time comes from a clock that lags by a tick of the kernel. */
export const FILE_TIME_LAG_MS = 20;
/** A fork storm must not slow the watch. */
const MOST_PROCESSES = 300;
const MOST_FILES = 64;
/** A file system can take this long to give back the blocks of a large file. */
const FREEING_MS = 3000;

/** A file that a writer was seen to have open, and how much it has added to it. */
export interface Credit {
  file: SeenFile;
  bytes: number;
}

/** What one writer has done to one file system. */
export class Account {
  /** By the file's id, the oldest first. */
  readonly credits = new Map<string, Credit>();
  readonly counter: WriteCounter;
  /** Its part in the loss at the last look. */
  latest = 0;
  /** What it wrote between the last two looks, where that is known. */
  written: Written | undefined;
  /** Its agent copies its output into these files. */
  copies: Credit[] = [];
  /** What `before` was at first. */
  readonly start: number;
  #wasRead = false;
  #heldByOthers = 0;
  /** When a file of its last shrank or went, or it opened an older one, which may have emptied that. */
  #mayHaveFreedAt = Number.NEGATIVE_INFINITY;

  constructor(
    /** What would be free if the writer had written and deleted nothing. */
    public before: number,
    private readonly source: DiskSource,
  ) {
    this.start = before;
    this.counter = new WriteCounter(source);
  }

  /**
   * Credits the growth of its files, as far as its count of writes goes, since another process may have them open too.
   * `since` is the last look, and `startedAt` the writer's start.
   */
  read(
    all: readonly Identity[],
    within: (path: string) => boolean,
    times: { since: number; startedAt: number; now: number },
  ): void {
    const processes = all.slice(0, MOST_PROCESSES);
    const files = new Map(
      processes.flatMap(({ pid }) => this.source.openForWriting(pid, within)).map((one) => [one.id, one]),
    );
    for (const [id, { file }] of this.credits) {
      const current = files.get(id) ?? fileAt(file.path);
      if (current?.id === id) files.set(id, current);
      else this.credits.delete(id);
      if (current?.id !== id || current.size < file.size) this.#mayHaveFreedAt = times.now;
    }
    // The counters come after the sizes, so that they cover all the growth that was seen.
    const written = this.counter.read(processes);
    this.written = this.#wasRead || times.startedAt >= times.since ? written : undefined;
    this.#wasRead = true;
    const most = written ? Math.max(written.toAnything, written.toDisk ?? 0) : Number.POSITIVE_INFINITY;
    const newFrom = Math.max(times.since, times.startedAt) - FILE_TIME_LAG_MS;
    this.latest = 0;
    for (const file of files.values()) {
      const earlier = this.credits.get(file.id);
      if (!earlier && file.bornAt < newFrom) this.#mayHaveFreedAt = times.now;
      const size = earlier?.file.size ?? (file.bornAt >= newFrom ? 0 : file.size);
      const growth = Math.max(0, Math.min(file.size - size, most - this.latest));
      this.credits.set(file.id, { file, bytes: Math.min(file.size, (earlier?.bytes ?? 0) + growth) });
      this.latest += growth;
    }
    const smallest = [...this.credits.values()].sort((a, b) => b.bytes - a.bytes).slice(MOST_FILES);
    for (const { file } of smallest) this.credits.delete(file.id);
  }

  /** Puts down to others the part of a loss that is not this writer's. A gain is a loss below zero. */
  settle(loss: number, now: number): void {
    const held = heldByOthers(this.#heldByOthers, loss, this.latest, now - this.#mayHaveFreedAt < FREEING_MS);
    this.before -= held - this.#heldByOthers;
    this.#heldByOthers = held;
  }

  /** Raises `before` to this, by taking for the writer's own what was put down to others. */
  raiseTo(before: number): void {
    this.#heldByOthers = Math.max(0, this.#heldByOthers - Math.max(0, before - this.before));
    this.before = Math.max(this.before, before);
  }

  /** The bytes that it is proven to have in files. */
  get inFiles(): number {
    return [...this.credits.values()].reduce((total, { bytes }) => total + bytes, 0);
  }
}
