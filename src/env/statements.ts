// The lines of the call helper's fields that change a call's variables. native/README.md describes them.
import { assignments, fieldLines } from '../system/helper-fields.js';
import type { Variables } from './request.js';

export interface Changes {
  set: Variables;
  unset: string[];
}

/**
 * For changes that were worked out against the agent's own variables, `base`. A value that is not the agent's was given
 * on purpose, by its settings or by whoever starts the call, and stays. Names in `unknown` change whatever they hold.
 */
export function variableStatements(
  { set, unset }: Changes,
  base: Variables,
  unknown: readonly string[] = [],
): string[] {
  const pick = (from: Variables, isWanted: (name: string) => boolean): string[] =>
    assignments(Object.fromEntries(Object.entries(from).filter(([name]) => isWanted(name))));
  const isUnknown = (name: string): boolean => unknown.includes(name);
  return fieldLines({
    was: pick(base, (name) => Object.hasOwn(set, name) || unset.includes(name)),
    change: pick(set, (name) => !isUnknown(name)),
    remove: unset.filter((name) => !isUnknown(name)),
    set: pick(set, isUnknown),
    unset: unset.filter(isUnknown),
  });
}

/**
 * Puts the entries `after` in the place of `before`, in PATH and in the `copies` of it that are set. What an agent has
 * put around them stays. If it has changed the entries themselves, the new ones go at the end.
 */
export function pathStatements(before: string, after: string, copies: readonly string[]): string[] {
  return fieldLines({ path_was: before, path_now: after, path_variable: ['PATH', ...copies] });
}
