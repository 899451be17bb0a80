import { setTimeout as sleep } from 'node:timers/promises';
import type { System } from '../interface/system.js';
import { type Reading, UNKNOWN } from '../reading.js';
import type { Subject } from './subject.js';

/** It throws if a reading is wrong. */
export type Check = (system: System, subject: Subject) => void | Promise<void>;

/** Its message goes into bug reports, so it holds only fixed words and figures. */
export class WrongReading extends Error {}

const SETTLE_MS = 5000;

export function expectTrue(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new WrongReading(otherwise);
}

export function expectRead<T>(reading: Reading<T> | undefined, what: string): T {
  expectTrue(reading !== UNKNOWN && reading !== undefined, `the system does not give ${what}`);
  return reading as T;
}

/** The bounds are wide, since a busy machine must pass. A wrong unit or offset is out by far more. */
export function expectAbout(figure: number, truth: number, what: string): void {
  const isNear = figure >= truth / 2 && figure <= truth * 3;
  expectTrue(isNear, `${what} reads as ${Math.round(figure)}, and is about ${Math.round(truth)}`);
}

/** For what takes effect a moment later, as a signal does. */
export async function expectSoon(condition: () => unknown, otherwise: string): Promise<void> {
  for (const deadline = performance.now() + SETTLE_MS; !condition(); await sleep(5)) {
    expectTrue(performance.now() < deadline, otherwise);
  }
}
