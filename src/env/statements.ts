import { assignments, fieldLines } from '../system/helper-fields.js';
import type { Changes, Variables } from './request.js';

/**
 * The call helper's fields that make these changes to a call's variables. docs/internals/helper.md describes them.
 *
 * The changes were worked out against the agent's own variables, `base`. A value that is not the agent's was given on
 * purpose, by its settings or by whoever starts the call, and stays. Names in `unknown` change whatever they hold.
 *
 * The new entries of PATH take the place of the old, there and in `pathCopies`, and what the agent has put around them
 * stays. If it has changed the entries themselves, the new ones go at the end.
 */
export function changeStatements(
  { set: { PATH, ...set }, unset }: Changes,
  base: Variables,
  { unknown = [], pathCopies = [] }: { unknown?: readonly string[]; pathCopies?: readonly string[] } = {},
): string {
  const pick = (from: Variables, isWanted: (name: string) => boolean): string[] =>
    assignments(Object.fromEntries(Object.entries(from).filter(([name]) => isWanted(name))));
  const isUnknown = (name: string): boolean => unknown.includes(name);
  return fieldLines({
    was: pick(base, (name) => Object.hasOwn(set, name) || unset.includes(name)),
    change: pick(set, (name) => !isUnknown(name)),
    remove: unset.filter((name) => !isUnknown(name)),
    set: pick(set, isUnknown),
    unset: unset.filter(isUnknown),
    ...(PATH !== undefined && { path_was: base.PATH ?? '', path_now: PATH, path_variable: ['PATH', ...pathCopies] }),
  }).join('\n');
}
