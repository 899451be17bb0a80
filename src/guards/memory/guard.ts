import type { Breach } from '../../engine/containment/breach.js';
import { reserveOf, roomOf, TAKEN_TO_LEFT } from '../../engine/containment/memory-room.js';
import { residentMemoryOf } from '../../engine/unit.js';
import type { MachineMemory } from '../../system/types.js';
import type { Guard, PollAnswer, Ruling } from '../guard.js';
import type { Glance, Snapshot } from '../snapshot.js';
import { findRunaway, freeIn, roomIn, type Sample, withSample } from './runaway.js';

const MIB = 1024 ** 2;
/** Commands are measured only while less than this many reserves are left. */
const WATCHED_RESERVES = 4;
/** About the fastest that a runaway grows, in bytes a millisecond. */
const FASTEST = 4 * MIB;
/** The least time between two readings of the machine, while calls run and while none does. */
const POLL_MS = { working: 20, resting: 250 } as const;
/** Below this size, a unit's resident memory is near enough. */
const SMALL = 16 * MIB;

interface State {
  /** The samples that were taken as the free memory fell. */
  descent: readonly Sample[];
  /** From the last pass: what was free, and about what the commands held. */
  last: { free: number; held: number; at: number };
  /** The unit that was stopped last, with the room that was left then. */
  stopped?: { id: string; room: number };
}

/** The room if all swap in use were the commands' doing, which can be told without measuring them. */
function leastRoom(machine: MachineMemory, held: number): number {
  return roomOf(machine, Math.max(held, machine.swapUsed));
}

function poll(glance: Glance, { last }: State): PollAnswer {
  const { activity } = glance;
  if (activity === 'none' || !glance.machine) return { isPassDue: false };
  const { machine } = glance;
  const [room, reserve] = [leastRoom(machine, last.held), reserveOf(machine)];
  const pollInMs = Math.max(POLL_MS[activity], (room - reserve) / FASTEST);
  const fallen = last.free - freeIn(machine);
  // A pass is due when a third of the room has gone, and at once if the commands may have passed their stop point.
  const mayBePast = room < Math.min(reserve, (last.held + machine.swapUsed + fallen) / TAKEN_TO_LEFT);
  const hasFallen = fallen >= Math.max(reserve / 32, mayBePast ? 0 : room / 2);
  const hasRested = glance.elapsed - last.at >= POLL_MS.working / 2;
  return { isPassDue: room < WATCHED_RESERVES * reserve && hasFallen && hasRested, pollInMs };
}

function sampleOf(snapshot: Snapshot, machine: MachineMemory): Sample {
  // A resident size leaves out what is in swap.
  const nearEnough = machine.swapUsed > 0 ? 0 : SMALL;
  const measured = snapshot.units
    .filter(({ isGuarded }) => isGuarded)
    .map((unit) => {
      const memory = snapshot.memoryOf(unit, nearEnough) + (snapshot.filesInMemory.get(unit.id) ?? 0);
      return [unit.id, { memory, startedAt: unit.startedAt }] as const;
    });
  return { at: snapshot.now, machine, units: new Map(measured) };
}

function judge(snapshot: Snapshot, { descent, stopped }: State): Ruling<State> {
  const { units, machine } = snapshot;
  const held = units.reduce((total, unit) => total + residentMemoryOf(unit), 0);
  const last = { free: machine ? freeIn(machine) : 0, held, at: snapshot.elapsed };
  const isShort = machine && leastRoom(machine, held) < WATCHED_RESERVES * reserveOf(machine);
  if (!isShort || snapshot.activity === 'none') return { state: { descent: [], last, stopped } };

  const sample = sampleOf(snapshot, machine);
  const room = roomIn(sample);
  const leaving = units.find(({ id, stopping, processes }) => id === stopped?.id && stopping && processes.length > 0);
  const runaway = leaving ? undefined : findRunaway(descent, sample);
  // One that ignores TERM must not use up the reserve during its grace period.
  const victim = leaving && stopped && room < 0.75 * stopped.room ? leaving : units.find(({ id }) => id === runaway);
  // The loss so far is the victim's, and must not be held against another command.
  if (!victim) return { state: { descent: leaving ? [] : withSample(descent, sample), last, stopped } };
  const peak = sample.units.get(victim.id)?.memory ?? 0;
  const breach: Breach = { kind: 'memory', scope: 'machine', limit: machine.total, peak };
  return {
    actions: [{ do: 'stop', unit: victim, cause: { kind: 'cap', breach } }],
    state: { descent: [], last, stopped: { id: victim.id, room } },
  };
}

/** Stops the command that is running the machine out of memory. While there is room, it only reads one figure. */
export const memoryGuard: Guard<State> = {
  name: "the machine's memory",
  initial: { descent: [], last: { free: 0, held: 0, at: Number.NEGATIVE_INFINITY } },
  judge,
  poll,
};
