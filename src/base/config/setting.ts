import * as v from 'valibot';
import { machineMemory } from '../../system/memory.js';
import { DURATION_FORMS, parseDuration, parseSize, SIZE_FORMS } from '../text/units.js';

/** One key of the config file. Each is checked alone, so that a mistake costs that key and no other. */
export interface Setting<T> {
  schema: v.GenericSchema<unknown, T>;
  /** Completes "must be …" in an error. */
  allowed: string;
  fallback: T;
  /** What a number stands for, so that it can be shown as people write it. */
  unit?: 'bytes' | 'milliseconds';
  /** Used in place of a value that is not valid, where the default would be the riskier guess. */
  cautious?: T;
  /** A list in an agent's or workspace's section adds to the shared one. Other values replace it. */
  adds?: boolean;
}

export type Section = Record<string, Setting<unknown>>;
export type Values<S extends Section> = { [Key in keyof S]: S[Key]['fallback'] };

/** For a value that is written as text, a number or `false`. `parse` gives nothing for one that is not valid. */
export function fromText<T>(parse: (text: string) => T | undefined): v.GenericSchema<unknown, T> {
  return v.pipe(
    v.union([v.string(), v.number(), v.literal(false)]),
    v.transform((value) => parse(String(value).trim())),
    v.custom<T>((parsed) => parsed !== undefined),
  );
}

export function size(fallback: number): Setting<number> {
  return { schema: fromText((text) => parseSize(text, machineMemory())), allowed: SIZE_FORMS, fallback, unit: 'bytes' };
}

export function duration(fallback: number): Setting<number> {
  return { schema: fromText(parseDuration), allowed: DURATION_FORMS, fallback, unit: 'milliseconds' };
}

export function count(fallback: number): Setting<number> {
  const schema = v.pipe(fromText(Number), v.integer(), v.minValue(1), v.maxValue(4_194_304));
  return { schema, allowed: 'a whole number from 1 to 4194304', fallback };
}

export function flag(fallback: boolean): Setting<boolean> {
  return { schema: v.boolean(), allowed: 'true or false', fallback };
}

export function choice<const T extends string>(options: readonly [T, ...T[]]): Setting<T> {
  return { schema: v.picklist(options), allowed: options.map((o) => `"${o}"`).join(' or '), fallback: options[0] };
}

export function list<T>(item: v.GenericSchema<unknown, T>, allowed: string): Setting<T[]> {
  return { schema: v.array(item), allowed, fallback: [], adds: true };
}
