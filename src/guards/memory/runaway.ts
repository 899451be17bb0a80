// Whether commands are running the machine out of memory, and which is to go. Nothing here reads or changes anything.

import { reserveOf, roomOf, TAKEN_TO_LEFT } from '../../engine/containment/memory-room.js';
import type { MachineMemory } from '../../system/types.js';

const MIB = 1024 ** 2;
/** A smaller loss of memory is noise, and says nothing of its cause. */
const LEAST_LOSS = 16 * MIB;
/** A command counts as growing if it took this part of the loss. */
const GROWING_SHARE = 1 / 16;
const MOST_SAMPLES = 160;

/** The machine and its commands at one moment. */
export interface Sample {
  at: number;
  machine: MachineMemory;
  /** By the unit's id. */
  units: ReadonlyMap<string, { memory: number; startedAt: number }>;
}

export function freeIn({ available, swapFree }: MachineMemory): number {
  return available + swapFree;
}

function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

export function roomIn({ machine, units }: Sample): number {
  return roomOf(machine, sum([...units.values()].map(({ memory }) => memory)));
}

/** Keeps the way down to the present: each sample has clearly less free than the one before it. */
export function withSample(descent: readonly Sample[], sample: Sample): Sample[] {
  const free = freeIn(sample.machine);
  const higher = descent.filter(({ machine }) => freeIn(machine) > free);
  const last = higher.at(-1);
  const isStep = !last || freeIn(last.machine) - free >= reserveOf(sample.machine) / 32;
  return isStep ? [...higher, sample].slice(-MOST_SAMPLES) : higher;
}

/**
 * The id of the unit that has grown most, if the machine is down to its reserve, commands caused most of the recent loss,
 * and those that did hold nine tenths of what would be free without them. Recent is since twice as much was left.
 */
export function findRunaway(descent: readonly Sample[], now: Sample): string | undefined {
  const room = roomIn(now);
  const lossSince = ({ machine }: Sample): number => freeIn(machine) - freeIn(now.machine);
  const before = descent.findLast((sample) => lossSince(sample) >= room + 2 * LEAST_LOSS) ?? descent[0];
  if (room >= reserveOf(now.machine) || !before || lossSince(before) < LEAST_LOSS) return undefined;
  const loss = lossSince(before);
  const growing = [...now.units]
    .map(([id, { memory, startedAt }]) => {
      // An older unit that the sample lacks had another id then, as a call's server has before it lingers.
      const earlier = before.units.get(id)?.memory ?? (startedAt >= before.at ? 0 : memory);
      return { id, memory, growth: memory - earlier };
    })
    .filter(({ growth }) => growth >= GROWING_SHARE * loss)
    .sort((a, b) => b.growth - a.growth || b.memory - a.memory);
  if (sum(growing.map(({ growth }) => growth)) < loss / 2) return undefined;
  return sum(growing.map(({ memory }) => memory)) > TAKEN_TO_LEFT * room ? growing[0]?.id : undefined;
}
