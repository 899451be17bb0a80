// When a writer is to be stopped, and who is answerable for a loss of space. These functions are pure.
import { type DiskFloor, floorOn } from '../../base/config/sections/disk-floor.js';
import type { Written } from '../../system/disk-types.js';

const MIB = 1024 ** 2;
/** It must last from one reading to the end of a stop, while a runaway writes gigabytes a second. */
export const RESERVE: number = 256 * MIB;
/** Under a floor that the user has set, a command may still add this much, so that small writes and `rm` go on. */
const MOST_UNDER_FLOOR = 64 * MIB;
const PAGE_BYTES = 4096;
/** A count of writes explains a loss only if it is within this factor of it. Beyond that, most of it went elsewhere. */
const MOST_MISMATCH = 3;

/** The free space at which a writer is stopped. `before` is what would be free if it had written and deleted nothing. */
export function stopPoint(before: number, floor: DiskFloor, total: number): number {
  if (floor === 'auto') return Math.min(RESERVE, before / 10);
  return Math.min(floorOn(total, floor), before - Math.min(MOST_UNDER_FLOOR, before / 10));
}

/**
 * What others hold of the space that a writer began with. Freed space only ever pays that back, and not even that if the
 * writer may have freed it itself in order to write it again, as `sort -o` does.
 */
export function heldByOthers(held: number, loss: number, own: number, mayHaveFreed: boolean): number {
  return Math.max(mayHaveFreed ? held : 0, held + loss - own);
}

export interface Suspect {
  before: number;
  stopPoint: number;
  /** Its part in the latest loss. */
  latest: number;
}

/** Of those past their stop point, the one that has added most. Where others cause most of the loss, no stop would help. */
export function findCulprit<One extends Suspect>(
  suspects: readonly One[],
  free: number,
  loss: number,
): One | undefined {
  const writing = suspects.filter(({ latest }) => latest > 0);
  if (loss <= 0 || writing.reduce((total, { latest }) => total + latest, 0) < loss / 2) return undefined;
  return writing.filter((one) => free < one.stopPoint).sort((a, b) => b.before - a.before)[0];
}

/** Whether a count of writes is about as large as a loss of space. Files grow by whole pages, and `toAnything` does not. */
export function matchesLoss(written: Written, loss: number, inMemory: boolean): boolean {
  const toDisk = inMemory ? undefined : written.toDisk;
  const most = toDisk ?? written.toAnything + PAGE_BYTES * written.operations;
  return most >= loss / 2 && (toDisk ?? written.toAnything) <= MOST_MISMATCH * loss;
}
