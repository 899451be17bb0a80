import type { Space } from '../platform/disks.js';

const KIB = 1024;
/** The watch hurries while the floor, at the present rate, is less than this far off, and for as long afterwards. */
const HURRY_MS = 2000;
/** A loss that is found after a longer gap may all have come at its end. */
const LONGEST_GAP_MS = 250;
/** A look is worth its cost once this much has changed. */
const STEP = { least: 64 * KIB, share: 1 / 32, most: 1024 * KIB } as const;

/** Follows one file system's free space, which is cheap to read, and says when it is worth finding out who writes. */
export class Gauge {
  #hurriedUntil = Number.NEGATIVE_INFINITY;
  #floor = 0;

  constructor(
    public space: Space,
    public readAt: number,
  ) {}

  record(space: Space, floor: number, now: number): void {
    const rate = (this.space.free - space.free) / Math.min(LONGEST_GAP_MS, Math.max(1, now - this.readAt));
    const margin = space.free > floor ? space.free - floor : space.free / 2;
    if (floor > 0 && rate * HURRY_MS > margin) this.#hurriedUntil = now + HURRY_MS;
    [this.space, this.#floor, this.readAt] = [space, floor, now];
  }

  get isHurried(): boolean {
    return this.readAt < this.#hurriedUntil;
  }

  get isBelowFloor(): boolean {
    return this.space.free < this.#floor;
  }

  get isAtRisk(): boolean {
    return this.isHurried || this.isBelowFloor;
  }

  /** Whether a pass that comes anyway should look, given what was free at the last look. */
  hasMovedFrom(free: number): boolean {
    return Math.abs(free - this.space.free) >= Math.min(STEP.most, this.#step) || this.#hasCrossedFrom(free);
  }

  /** Whether a look can't wait for such a pass. */
  isUrgentFrom(free: number): boolean {
    return this.isAtRisk && (free - this.space.free >= this.#step || this.#hasCrossedFrom(free));
  }

  get #step(): number {
    return Math.max(STEP.least, STEP.share * this.space.free);
  }

  #hasCrossedFrom(free: number): boolean {
    return this.isBelowFloor && free >= this.#floor;
  }
}
