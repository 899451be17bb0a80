import type { Usage } from '../limits/breach.js';
import type { Pulse } from '../platform/types.js';

/** Why the machine might be looked at, with the least wait and the multiple of the last look's cost to wait. */
const WAITS = {
  stopping: { ms: 20, costs: 1 },
  /** The machine's use grew by enough to have passed some cap. */
  growth: { ms: 20, costs: 3 },
  /** A call started or ended. */
  poked: { ms: 30, costs: 20 },
  calls: { ms: 250, costs: 50 },
  /** No call runs, but something on the machine forked. */
  idle: { ms: 1000, costs: 400 },
  quiet: { ms: 10_000, costs: 400 },
} as const;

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
      Math.min(...waits.map(([, { ms, costs }]) => Math.max(ms, costs * this.#costMs))) -
      performance.now()
    );
  }
}
