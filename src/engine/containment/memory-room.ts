// How much more memory commands can take before the machine suffers. These functions are pure.
import type { MachineMemory } from '../../system/types.js';

const MIB = 1024 ** 2;
/** It must last from one look to the end of a stop, while a runaway takes gigabytes a second. */
const RESERVE = { least: 128 * MIB, share: 1 / 20, most: 1024 * MIB } as const;
/** Commands that have this share of the machine's size in swap have it thrashing, however much swap is left. */
const MOST_SWAPPED = 1 / 2;
/** Work has taken nine tenths of what was free once it holds this many times what is left. */
export const TAKEN_TO_LEFT = 9;

export function reserveOf({ total }: MachineMemory): number {
  return Math.min(RESERVE.most, Math.max(RESERVE.least, RESERVE.share * total));
}

/** `held` is the memory of all commands. Swap in use is put down to them, as far as that goes. */
export function swapToSpare({ total, swapFree, swapUsed }: MachineMemory, held: number): number {
  return Math.min(swapFree, Math.max(0, MOST_SWAPPED * total - Math.min(swapUsed, held)));
}

/** The second bound is for macOS, which keeps some file cache however hard it is pressed. */
export function roomOf(machine: MachineMemory, held: number): number {
  const bound = (1 + MOST_SWAPPED) * machine.total - held;
  return Math.max(0, Math.min(machine.available + swapToSpare(machine, held), bound));
}
