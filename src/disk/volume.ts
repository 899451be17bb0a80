import type { Survey } from '../ownership/census.js';
import type { Clock } from '../platform/clock.js';
import type { DiskSource, Mount } from '../platform/disk-types.js';
import { type Space, spaceAt } from '../platform/disks.js';
import { Bystanders, type Counts } from './bystanders.js';
import { Gauge } from './gauge.js';
import { type Followed, Look } from './look.js';
import { Sightings } from './sightings.js';
import { FADING, Tally } from './tally.js';
import { WriteCounter } from './write-counter.js';
import type { Writer } from './writers.js';

/** The free space is read several times a second while any call runs. */
const UNWATCHED_MS = 5000;

export interface VolumeParts {
  source: DiskSource;
  clock: Clock;
  /** Whether a path lies on this file system. */
  within(path: string): boolean;
}

/** One file system, and who has written to it. A disk is looked at only while it is at risk, and one in RAM always. */
export class Volume {
  readonly gauge: Gauge;
  /** By the writer's id. */
  followed = new Map<string, Followed>();
  /** The free space that was lost at the last few looks, fading as a tally's `recent` does. */
  recentLoss = 0;
  /** The moment from which the next look counts. */
  #mark: { free: number; at: number };
  /** Two measures of the RAM that was freed since then: by the readings in between, and by the files known to be gone. */
  #freed = { byReadings: 0, byFiles: 0 };
  #sizes: ReadonlyMap<string, number> = new Map();
  #counts: Counts = new Map();

  constructor(
    readonly mount: Mount,
    space: Space,
    private readonly parts: VolumeParts,
  ) {
    this.gauge = new Gauge(space, parts.clock.elapsed());
    // What is in RAM already may be the work of calls that ended before the supervisor heard of them.
    this.#mark = mount.inMemory ? { free: space.total, at: 0 } : { free: space.free, at: parts.clock.now() };
  }

  get wantsLook(): boolean {
    const { gauge, mount } = this;
    const { free } = this.#mark;
    return (mount.inMemory || gauge.isAtRisk) && (gauge.hasMovedFrom(free) || gauge.hasMovedFrom(free + this.freed));
  }

  /** What is known to have been freed since the last look. As much growth does not show in the free space. */
  get freed(): number {
    return Math.max(this.#freed.byReadings, this.#freed.byFiles);
  }

  noteGone(bytes: number): void {
    this.#freed.byFiles += bytes;
  }

  get isUrgent(): boolean {
    return this.gauge.isUrgentFrom(this.#mark.free);
  }

  /** Reads the free space. What was found out about a disk is forgotten once it is safe, or has gone unwatched. */
  measure(floorOn: (total: number) => number): void {
    const space = spaceAt(this.mount.path);
    if (!space) return;
    const now = this.parts.clock.elapsed();
    const wasUnwatched = now - this.gauge.readAt > UNWATCHED_MS;
    this.gauge.record(space, floorOn(space.total), now);
    if (this.mount.inMemory) this.#freed.byReadings = Math.max(this.#freed.byReadings, space.free - this.#mark.free);
    if (this.mount.inMemory || (this.gauge.isAtRisk && !wasUnwatched)) return;
    this.#mark = { free: space.free, at: this.parts.clock.now() };
    this.followed.clear();
    this.#sizes = new Map();
    this.recentLoss = 0;
  }

  look(writers: readonly Writer[], { table }: Survey): Look {
    const { source, clock, within } = this.parts;
    const { at: since, free: before } = this.#mark;
    this.#mark = { free: this.gauge.space.free, at: clock.now() };
    this.#freed = { byReadings: 0, byFiles: 0 };
    const lost = before - this.#mark.free;
    const isFirst = this.followed.size === 0;
    const followed = writers.map((writer): Followed => {
      const known = this.followed.get(writer.id);
      if (known) return { ...known, writer, hasBaseline: true };
      return {
        writer,
        tally: new Tally(),
        counter: new WriteCounter(source),
        sightings: new Sightings(),
        hasBaseline: writer.startedAt >= since,
      };
    });
    this.followed = new Map(followed.map((one) => [one.writer.id, one]));
    const memoryRoot = this.mount.inMemory ? this.mount.path.replace(/(?<=.)\/$/, '') : undefined;
    const bystanders = new Bystanders(source, table, within, this.#counts);
    const look = new Look({
      source,
      bystanders,
      within,
      memoryRoot,
      since,
      now: this.#mark.at,
      lost,
      sizes: this.#sizes,
    });
    look.credit(followed);
    this.#sizes = look.sizes;
    this.#counts = bystanders.counts;
    // The first look mostly takes sizes. A loss that it could not have explained must not count against the calls' share.
    const isBlind = isFirst && look.unexplained === lost;
    this.recentLoss = FADING * this.recentLoss + (isBlind ? 0 : Math.max(0, lost));
    return look;
  }
}
