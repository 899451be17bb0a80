import type { Clock } from '../system/clock.js';
import type { Pulse, Usage } from '../system/types.js';

/** Why a pass might be due, with the wait: a multiple of the last pass's CPU time, within bounds. */
const WAITS = {
  stopping: { least: 20, costs: 1, most: 250 },
  /** The machine's use grew by enough to have passed some cap. */
  growth: { least: 20, costs: 3, most: 500 },
  /** A call started or ended. */
  woken: { least: 30, costs: 20, most: 1000 },
  /** A call runs, and the machine's counters would show any growth. The pass only samples it and notices its end. */
  working: { least: 250, costs: 150, most: 10_000 },
  /** A call runs on a system without such counters, so only a pass can find a runaway. */
  blind: { least: 250, costs: 50, most: 2000 },
  /** No call runs, but something on the machine forked. */
  idle: { least: 1000, costs: 400, most: 10_000 },
  /** Nothing forked and nothing grew, so a pass can only find that a process has exited. */
  quiet: { least: 30_000, costs: 400, most: 60_000 },
} as const;

/** About the fastest that a runaway grows, per millisecond. */
const FASTEST: Usage = { memory: 4 * 1024 ** 2, tasks: 20 };
const PULSE_MS = { least: 25, most: 250 } as const;
const RESTING_PULSE_MS = { least: 500, most: 2000 } as const;

export interface Circumstances {
  stopping: boolean;
  woken: boolean;
  working: boolean;
}

/** Decides when a pass is worth its cost, so that watching takes a bounded share of a core on any machine. */
export class Pace {
  #passedAt = 0;
  #costMs = 0;
  #headroom: Usage = { memory: 0, tasks: 0 };
  /** The lowest use since the last pass, from which growth is counted. */
  #floor: Pulse | undefined;

  constructor(private readonly clock: Clock) {}

  passed(pulse: Pulse | undefined, costMs: number, headroom: Usage): void {
    this.#passedAt = this.clock.elapsed();
    // One pass that had to read many new processes says little about the next.
    this.#costMs = Math.min(costMs, 2 * this.#costMs + 1);
    this.#headroom = headroom;
    this.#floor = pulse && { ...pulse };
  }

  /** How long the machine's counters may go unread while a call runs: the nearer a cap, the shorter. */
  get pulseMs(): number {
    const untilCap = Math.min(this.#headroom.memory / FASTEST.memory, this.#headroom.tasks / FASTEST.tasks);
    return Math.min(PULSE_MS.most, Math.max(PULSE_MS.least, untilCap));
  }

  /** The same while no call runs. Only a helper or a broker can then grow, and a call's start wakes the supervisor. */
  get restingPulseMs(): number {
    return Math.min(RESTING_PULSE_MS.most, Math.max(RESTING_PULSE_MS.least, this.#headroom.memory / FASTEST.memory));
  }

  /** Milliseconds until the next pass is due. Zero or less is now. */
  wait(pulse: Pulse | undefined, { stopping, woken, working }: Circumstances): number {
    const floor = this.#floor;
    let grew = false;
    if (pulse && floor) {
      floor.memory = Math.min(floor.memory, pulse.memory);
      floor.tasks = Math.min(floor.tasks, pulse.tasks);
      grew = pulse.memory - floor.memory > this.#headroom.memory || pulse.tasks - floor.tasks > this.#headroom.tasks;
    }
    const forked = !pulse || pulse.lastPid !== floor?.lastPid;
    const reasons = { stopping, growth: grew, woken, working, blind: working && !pulse, idle: forked, quiet: true };
    const waits = Object.entries(WAITS).filter(([reason]) => reasons[reason as keyof typeof WAITS]);
    return (
      this.#passedAt +
      Math.min(...waits.map(([, { least, costs, most }]) => Math.min(most, Math.max(least, costs * this.#costMs)))) -
      this.clock.elapsed()
    );
  }
}
