import type { Usage } from '../limits/breach.js';
import type { Pulse } from '../platform/types.js';

/** Why the machine might be looked at, with the wait: a multiple of the last look's CPU time, within bounds. */
const WAITS = {
  stopping: { least: 20, costs: 1, most: 250 },
  /** The machine's use grew by enough to have passed some cap. */
  growth: { least: 20, costs: 3, most: 500 },
  /** A call started or ended. */
  poked: { least: 30, costs: 20, most: 1000 },
  calls: { least: 250, costs: 50, most: 2000 },
  /** No call runs, but something on the machine forked. */
  idle: { least: 1000, costs: 400, most: 10_000 },
  quiet: { least: 10_000, costs: 400, most: 30_000 },
} as const;

/** About the fastest that a runaway grows, per millisecond. */
const FASTEST: Usage = { memory: 4 * 1024 ** 2, tasks: 20 };
const PULSE_MS = { least: 25, most: 250 } as const;

export interface Circumstances {
  stopping: boolean;
  poked: boolean;
  calls: boolean;
}

/** Decides when a look is worth its cost, so that watching takes a bounded share of a core on any machine. */
export class Pace {
  #lookedAt = 0;
  #costMs = 0;
  #headroom: Usage = { memory: 0, tasks: 0 };
  /** The lowest use since the last look, from which growth is counted. */
  #floor: Pulse | undefined;

  looked(pulse: Pulse | undefined, costMs: number, headroom: Usage): void {
    this.#lookedAt = performance.now();
    // One look that had to read many new processes says little about the next.
    this.#costMs = Math.min(costMs, 2 * this.#costMs + 1);
    this.#headroom = headroom;
    this.#floor = pulse && { ...pulse };
  }

  /** How long the machine's counters may go unread while a call runs: the nearer a cap, the shorter. */
  get pulseMs(): number {
    const untilCap = Math.min(this.#headroom.memory / FASTEST.memory, this.#headroom.tasks / FASTEST.tasks);
    return Math.min(PULSE_MS.most, Math.max(PULSE_MS.least, untilCap));
  }

  /** Milliseconds until the next look is due. Zero or less is now. */
  wait(pulse: Pulse | undefined, { stopping, poked, calls }: Circumstances): number {
    const floor = this.#floor;
    let grew = false;
    if (pulse && floor) {
      floor.memory = Math.min(floor.memory, pulse.memory);
      floor.tasks = Math.min(floor.tasks, pulse.tasks);
      grew = pulse.memory - floor.memory > this.#headroom.memory || pulse.tasks - floor.tasks > this.#headroom.tasks;
    }
    const forked = !pulse || pulse.lastPid !== floor?.lastPid;
    const reasons = { stopping, growth: grew, poked, calls, idle: forked, quiet: true };
    const waits = Object.entries(WAITS).filter(([reason]) => reasons[reason as keyof typeof WAITS]);
    return (
      this.#lookedAt +
      Math.min(...waits.map(([, { least, costs, most }]) => Math.min(most, Math.max(least, costs * this.#costMs)))) -
      performance.now()
    );
  }
}
