/** The time, as code that decides is given it, so that a simulation can pass its own. */
export interface Clock {
  /** Milliseconds since 1970. Use it for what is stored or shown, since it can jump. */
  now(): number;
  /** Milliseconds since some fixed moment. Use it for deadlines, since it never jumps. */
  elapsed(): number;
}

export const systemClock: Clock = { now: (): number => Date.now(), elapsed: (): number => performance.now() };

/** Blocks the whole process, for code that may not yield between two steps. */
export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
