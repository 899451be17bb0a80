import type { EnvChanges } from '../../client/messages/sessions.js';
import { shellQuote } from '../../text/printable.js';
import type { Variables } from '../adapter.js';

/** A pattern that matches only this text. */
function exactly(text: string): string {
  return shellQuote(text.replace(/[\\*?[]/g, '\\$&'));
}

/**
 * The call helper's statements for the changes that were worked out against the agent's own environment, `base`.
 * A value that is not the agent's was given on purpose, by its settings or an MCP server's, and stays.
 */
export function exportScript({ set, unset }: Pick<EnvChanges, 'set' | 'unset'>, base: Variables): string {
  // The helper would take these for its own variables or its arguments.
  const isName = (name: string): boolean => !/^berth_|^\d$|}/.test(name);
  const ifUntouched = (name: string): string =>
    Object.hasOwn(base, name) ? `if "\${${name}}" ${exactly(base[name] ?? '')}` : `if-unset ${shellQuote(name)}`;
  const exports = Object.entries(set)
    .filter(([name]) => isName(name))
    .map(([name, value]) => `${ifUntouched(name)} export ${shellQuote(`${name}=${value}`)}`);
  const removals = unset.filter(isName).map((name) => `${ifUntouched(name)} unset ${shellQuote(name)}`);
  if (!set.PATH) return [...exports, ...removals].join('\n');
  return [
    `unless "\${PATH}" ${exactly(base.PATH ?? '')} export PATH="\${PATH}":${shellQuote(set.PATH)}`,
    ...exports,
    ...removals,
    // For the prefix, which has to set PATH again inside the call.
    `berth_plain_path=${shellQuote(base.PATH ?? '')} berth_login_path=${shellQuote(set.PATH)}`,
  ].join('\n');
}
