import { bestEffort } from './errors.js';

/** A reading that failed. It says nothing about the machine, so whoever gets it spares what is in doubt. */
export const UNKNOWN: unique symbol = Symbol.for('berth.unknown');

export type Reading<T> = T | typeof UNKNOWN;

/** For code that only shows or looks up what it reads. Code that decides on a stop must tell the two cases apart. */
export function known<T>(reading: Reading<T>): T | undefined {
  return reading === UNKNOWN ? undefined : reading;
}

/** Any error makes the whole reading unknown, since a part of a table would pass for all of it. */
export function orUnknown<T>(read: () => T | undefined): Reading<T> {
  return bestEffort([], read) ?? UNKNOWN;
}
