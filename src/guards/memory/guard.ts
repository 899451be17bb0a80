import type { Claim } from '../../engine/claims.js';
import type { MemoryUnit } from '../../engine/containment/containment.js';
import type { Gauge } from '../../engine/containment/gauge.js';
import { reserveOf, roomOf, TAKEN_TO_LEFT } from '../../engine/containment/memory-room.js';
import type { Participant, Wish } from '../../engine/engine.js';
import type { Clock } from '../../system/clock.js';
import type { MachineMemory } from '../../system/types.js';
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

export interface MemoryHost {
  /** Whether calls run, or only something that rarely grows, or nothing at all. */
  activity(): 'working' | 'resting' | 'none';
  machine(): MachineMemory | undefined;
  /** About what the units hold, which is quicker to tell than which units there are. */
  resident(): number;
  units(): MemoryUnit[];
}

/** Stops the command that is running the machine out of memory. While there is room, it only reads one figure. */
export class MemoryGuard implements Participant {
  #descent: Sample[] = [];
  /** From the last pass: what was free, and about what the commands held. */
  #last = { free: 0, held: 0, at: Number.NEGATIVE_INFINITY };
  /** The unit that was stopped last, with the room that was left then. */
  #stopped: { id: string; room: number } | undefined;

  constructor(
    private readonly host: MemoryHost,
    private readonly gauge: Gauge,
    private readonly clock: Clock,
  ) {}

  claims(): Claim[] {
    return [];
  }

  poll(): Wish {
    const activity = this.host.activity();
    const machine = activity === 'none' ? undefined : this.host.machine();
    if (activity === 'none' || !machine) return { urgency: 'none' };
    const [room, reserve] = [this.#leastRoom(machine), reserveOf(machine)];
    const pollInMs = Math.max(POLL_MS[activity], (room - reserve) / FASTEST);
    const fallen = this.#last.free - freeIn(machine);
    // A pass is due when a third of the room has gone, and at once if the commands may have passed their stop point.
    const mayBePast = room < Math.min(reserve, (this.#last.held + machine.swapUsed + fallen) / TAKEN_TO_LEFT);
    const hasFallen = fallen >= Math.max(reserve / 32, mayBePast ? 0 : room / 2);
    const hasRested = this.clock.elapsed() - this.#last.at >= POLL_MS.working / 2;
    return { urgency: room < WATCHED_RESERVES * reserve && hasFallen && hasRested ? 'now' : 'none', pollInMs };
  }

  act(): undefined {
    const machine = this.host.activity() === 'none' ? undefined : this.host.machine();
    this.#last = { free: machine ? freeIn(machine) : 0, held: this.host.resident(), at: this.clock.elapsed() };
    const isShort = machine && this.#leastRoom(machine) < WATCHED_RESERVES * reserveOf(machine);
    const units = isShort ? this.host.units() : [];
    this.gauge.keepOnly(new Set(units.map(({ id }) => id)));
    if (isShort) this.#judge(machine, units);
    else this.#descent = [];
  }

  /** The room if all swap in use were the commands' doing, which can be told without measuring them. */
  #leastRoom(machine: MachineMemory): number {
    return roomOf(machine, Math.max(this.#last.held, machine.swapUsed));
  }

  #judge(machine: MachineMemory, units: readonly MemoryUnit[]): void {
    const measured = units
      .filter(({ isGuarded }) => isGuarded)
      .map(({ id, startedAt, processes, filesInMemory }) => {
        const memory = this.gauge.measure(id, processes, machine.swapUsed > 0 ? 0 : SMALL) + filesInMemory;
        return [id, { memory, startedAt }] as const;
      });
    const sample: Sample = { at: this.clock.now(), machine, units: new Map(measured) };
    const room = roomIn(sample);
    const stopped = this.#stopped;
    const leaving = units.find(
      ({ id, isLeaving, processes }) => id === stopped?.id && isLeaving && processes.length > 0,
    );
    const runaway = leaving ? undefined : findRunaway(this.#descent, sample);
    // One that ignores TERM must not use up the reserve during its grace period.
    const victim = leaving && stopped && room < 0.75 * stopped.room ? leaving : units.find(({ id }) => id === runaway);
    // The loss so far is the victim's, and must not be held against another command.
    this.#descent = victim || leaving ? [] : withSample(this.#descent, sample);
    if (!victim) return;
    this.#stopped = { id: victim.id, room };
    const peak = sample.units.get(victim.id)?.memory ?? 0;
    victim.stopAtCap({ kind: 'memory', scope: 'machine', limit: machine.total, peak });
  }
}
