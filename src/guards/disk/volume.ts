import type { Table } from '../../engine/table.js';
import type { Clock } from '../../system/clock.js';
import type { Mount, Space } from '../../system/disk-types.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { Account } from './account.js';
import { blameCopies, ClosedFiles, type Followed } from './blame.js';
import type { VolumeReading, Writing } from './reading.js';
import { RESERVE } from './rule.js';
import type { Writer } from './writers.js';

const MIB = 1024 ** 2;
/** A writer is followed from this far above the stop, so that it can be seen to take nine tenths of that. */
const WATCHED = 12 * RESERVE;
/** Under a floor of the user's, a loss of this much is worth a pass of its own. */
const STEP_UNDER_FLOOR = { share: 1 / 20, most: 32 * MIB } as const;
/** A loss that is found after a longer gap may all have come at its end. */
const LONGEST_GAP_MS = 25;
/** In bytes a millisecond. What is faster than this is a single allocation, which no reading could have caught. */
const FASTEST = 4 * MIB;
/** A call is heard of only once it runs, and the first looks may miss its processes. It counts as new for this long. */
const YOUNG_MS = 1000;
/** A writer that has slowed down is still taken to be fast for about this long. */
const SPEED_MEMORY_MS = 250;

export interface VolumeParts {
  source: DiskSource;
  clock: Clock;
  /** Whether a path lies on this file system. */
  within(path: string): boolean;
}

/** One file system. Its free space is cheap to read, and a look at who writes is taken only when little is left. */
export class Volume {
  /** By the writer's id. */
  readonly accounts = new Map<string, Account>();
  /** The highest floor that a user has set for it. */
  floor = 0;
  workspaces: ReadonlySet<string> = new Set();
  /** Those that wrote at the last look. */
  writing: readonly Writing[] = [];
  #speed = 0;
  #readAt: number;
  /** The last look, from which the next one counts. */
  #mark: { free: number; at: number };
  readonly #closedFiles: ClosedFiles;

  constructor(
    readonly mount: Mount,
    public space: Space,
    private readonly parts: VolumeParts,
  ) {
    this.#readAt = parts.clock.elapsed();
    this.#mark = { free: space.free, at: parts.clock.now() };
    this.#closedFiles = new ClosedFiles(parts.source, mount.inMemory);
  }

  /** So little is free that it matters what a call deletes in its first moments. */
  get isTight(): boolean {
    return this.space.free < this.#tightBelow;
  }

  /** Whether a pass that comes anyway should look. */
  get wantsLook(): boolean {
    const { isWatched, hasPassedStop, hasFallenFar } = this.reading();
    return hasPassedStop || hasFallenFar || (isWatched && Math.abs(this.#mark.free - this.space.free) >= MIB);
  }

  reading(): VolumeReading {
    const { floor, workspaces, writing } = this;
    const { free, total } = this.space;
    const nextStop = Math.max(0, ...writing.map(({ stopPoint }) => stopPoint));
    return {
      mount: this.mount.path,
      total,
      free,
      floor,
      speed: this.#speed,
      workspaces,
      isWatched: this.#isWatched,
      writing,
      nextStop,
      hasPassedStop: free < nextStop && this.#mark.free >= nextStop,
      hasFallenFar: this.#isWatched && this.#mark.free - free >= this.#step,
    };
  }

  holds(path: string): boolean {
    return this.parts.within(path);
  }

  /** Without writers, or with room, nobody is answerable for what has changed. */
  measure(hasWriters: boolean): void {
    const { clock, source } = this.parts;
    const space = source.spaceAt(this.mount.path);
    if (!space) return;
    const gapMs = Math.max(1, clock.elapsed() - this.#readAt);
    const speed = Math.min(FASTEST, (this.space.free - space.free) / Math.min(LONGEST_GAP_MS, gapMs));
    this.#speed = Math.max(speed, this.#speed * Math.exp(-gapMs / SPEED_MEMORY_MS));
    [this.space, this.#readAt] = [space, clock.elapsed()];
    if (!hasWriters || !this.#isWatched) this.#mark = { free: space.free, at: clock.now() };
  }

  noteStart(id: string, isYetToRun: boolean): void {
    if (!this.#isWatched || this.accounts.has(id)) return;
    // Only what is free before a call runs is sure not to have been freed by that call.
    const account = new Account(Math.max(this.#mark.free, isYetToRun ? this.space.free : 0), this.parts.source);
    this.accounts.set(id, account);
    this.#catchUp(account);
  }

  /** Shares out the space that was lost since the last look. */
  look(writers: readonly Writer[], table: Table): { followed: Followed[]; loss: number } {
    const { source, clock, within } = this.parts;
    const { at: since, free: before } = this.#mark;
    const now = clock.now();
    this.#mark = { free: this.space.free, at: now };
    const loss = before - this.space.free;
    const followed = writers.map((writer): Followed => {
      const account = this.accounts.get(writer.id) ?? new Account(before, source);
      this.accounts.set(writer.id, account);
      const { processes, startedAt } = writer;
      account.read(processes, within, { since: since - startedAt < YOUNG_MS ? startedAt : since, startedAt, now });
      return { writer, account };
    });
    blameCopies(followed);
    if (loss > 0) this.#closedFiles.blame(followed, table, { loss, left: this.space.free - this.floor });
    for (const { writer, account } of followed) {
      account.settle(loss, now);
      if (since - writer.startedAt < YOUNG_MS) this.#catchUp(account);
    }
    return { followed, loss };
  }

  /**
   * A new call may have written a good part of what was free before it was seen, so what it has in files is added back.
   * On a tight disk it is not, since the call may have made that room itself, by emptying a file to write it anew.
   */
  #catchUp(account: Account): void {
    if (account.start >= this.#tightBelow) account.raiseTo(this.space.free + account.inFiles);
  }

  get #isWatched(): boolean {
    return this.mount.inMemory || Math.min(this.space.free, this.#mark.free) < this.floor + WATCHED;
  }

  /** No stop point is this high, so a call that starts with more can rewrite any file. */
  get #tightBelow(): number {
    return Math.max(this.floor, Math.min(2 * RESERVE, this.space.total / 4));
  }

  /** The loss that is worth a pass of its own: half of the way to the floor, or a small step below it. */
  get #step(): number {
    const { free } = this.space;
    const underFloor = Math.min(STEP_UNDER_FLOOR.most, STEP_UNDER_FLOOR.share * free);
    const step = this.#mark.free >= this.floor ? free - this.floor : underFloor;
    return Math.max(MIB / 4, this.#closedFiles.awaitsSecondLook ? Math.min(step, 4 * MIB) : step);
  }
}
