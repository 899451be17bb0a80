// The call helper's statements that change a call's variables. native/README.md describes the language.
import { shellQuote } from '../text/printable.js';
import type { Variables } from './request.js';

export interface Changes {
  set: Variables;
  unset: string[];
}

/** A glob that matches only this text. */
function literal(text: string): string {
  return text.replace(/[\\*?[]/g, '\\$&');
}

/** A quoted pattern that matches only this text. */
export function exactly(text: string): string {
  return shellQuote(literal(text));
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
  // The helper would take these for its own variables or its arguments.
  const isName = (name: string): boolean => !/^berth_|^\d$|}/.test(name);
  const ifUntouched = (name: string): string => {
    if (unknown.includes(name)) return '';
    return Object.hasOwn(base, name) ? `if "\${${name}}" ${exactly(base[name] ?? '')}` : `if-unset ${shellQuote(name)}`;
  };
  const exports = Object.entries(set)
    .filter(([name]) => isName(name))
    .map(([name, value]) => `${ifUntouched(name)} export ${shellQuote(`${name}=${value}`)}`);
  return [...exports, ...unset.filter(isName).map((name) => `${ifUntouched(name)} unset ${shellQuote(name)}`)];
}

/**
 * Puts the entries `after` in the place of `before`, in PATH and in the `copies` of it that are set. What an agent has
 * put around them stays. If it has changed the entries themselves, the new ones go at the end.
 */
export function pathStatements(before: string, after: string, copies: readonly string[]): string[] {
  const holding = (name: string, entries: string): string => `":\${${name}}:" ${shellQuote(`*:${literal(entries)}:*`)}`;
  const change = (name: string): string[] => {
    const isDue = `if "\${${name}}" '?*' unless ${holding(name, after)}`;
    return [
      `${isDue} if ${holding(name, before)} replace ${name} ${shellQuote(before)} ${shellQuote(after)}`,
      `${isDue} export ${name}="\${${name}}":${shellQuote(after)}`,
    ];
  };
  return [
    ...['PATH', ...copies].flatMap(change),
    // These are for a route that has to set PATH again inside the call.
    `first berth_plain_path "\${berth_plain_path}" ${shellQuote(before)}`,
    `berth_login_path=${shellQuote(after)}`,
  ];
}
