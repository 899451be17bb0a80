// Without a fixed ceiling, the kernel still holds all commands to what the machine had to spare when the supervisor
// last looked. That bound is what protects the machine while no supervisor runs.
import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort } from '../../../system/errors.js';
import { readText } from '../../../system/files.js';
import type { MachineMemory } from '../../../system/types.js';
import { reserveOf, swapToSpare } from '../memory-room.js';
import { limitMemory, put, REFUSED, readNumber } from './files.js';

/** A JVM sizes its heap by the lowest `memory.max` that it can read above it, so the bound's file can only be written. */
const MODES = { bound: 0o200, fixed: 0o644 } as const;
/** The part of the room that the bound leaves to other programs. The memory guard must come first, at a tenth. */
const MARGIN = 1 / 20;

export function isBound(group: string): boolean {
  return bestEffort(REFUSED, () => statSync(join(group, 'memory.max')).mode & 0o777) === MODES.bound;
}

/** What a group holds that the kernel could not drop. */
function heldBy(group: string): number {
  const counts = (readText(join(group, 'memory.stat')) ?? '').matchAll(
    /^(?:(?:in)?active_file|slab_reclaimable) (\d+)/gm,
  );
  return [...counts].reduce((rest, [, bytes]) => rest - Number(bytes), readNumber(group, 'memory.current') ?? 0);
}

/** The memory limit of the group that holds all trees. */
export class MachineBound {
  /** What was written last, if that was a bound. */
  #written: { memory: number; swap: number } | undefined;

  constructor(private readonly group: string) {}

  /** Puts a limit of the user's, or none, in place of the bound. */
  set(limit: number): boolean {
    this.#written = undefined;
    bestEffort(REFUSED, () => chmodSync(join(this.group, 'memory.max'), MODES.fixed));
    return limitMemory(this.group, limit);
  }

  get isSet(): boolean {
    return !!this.#written;
  }

  /** Returns how much the commands may grow before this must be called again. */
  follow(machine: MachineMemory): number {
    const [held, swapped] = [heldBy(this.group), readNumber(this.group, 'memory.swap.current') ?? 0];
    const [reserve, swap] = [reserveOf(machine), swapToSpare(machine, held + swapped)];
    const room = machine.available + swap;
    // Half of the swap is for the commands' own pages, and half for idle pages of other programs that make way for them.
    const bound = {
      memory: Math.round(held + machine.available + swap / 2 - Math.min(reserve / 2, MARGIN * room)),
      swap: Math.round(swapped + swap / 2),
    };
    const before = this.#written;
    const change = before ? bound.memory + bound.swap - before.memory - before.swap : Number.POSITIVE_INFINITY;
    // A bound that followed a shortage down would have the kernel kill a command for what other programs took.
    const isDue = room < 2 * reserve ? before && change > 0 : Math.abs(change) > reserve / 16;
    if (isDue) {
      if (!before) bestEffort(REFUSED, () => chmodSync(join(this.group, 'memory.max'), MODES.bound));
      put(this.group, 'memory.swap.max', bound.swap);
      put(this.group, 'memory.max', bound.memory);
      this.#written = bound;
    }
    return Math.max(reserve / 8, room / 2);
  }
}
