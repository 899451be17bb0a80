import type { EnvChanges } from '../../client/messages/sessions.js';
import { shellQuote } from '../../text/printable.js';
import type { Variables } from '../adapter.js';

/**
 * A script that makes the changes that were worked out against the agent's own environment, `base`. A value that is
 * not the agent's was given on purpose, by its settings or an MCP server's, and stays.
 */
export function exportScript({ set, unset }: Pick<EnvChanges, 'set' | 'unset'>, base: Variables): string {
  const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
  const untouched = (name: string): string =>
    Object.hasOwn(base, name) ? `[ "\${${name}-}" = ${shellQuote(base[name] ?? '')} ]` : `[ -z "\${${name}+set}" ]`;
  const exports = Object.entries(set)
    .filter(([name]) => isName(name))
    .map(([name, value]) => {
      const otherwise = name === 'PATH' ? `; else export PATH="$PATH":${shellQuote(value)}` : '';
      return `if ${untouched(name)}; then export ${name}=${shellQuote(value)}${otherwise}; fi\n`;
    });
  const removals = unset.filter(isName).map((name) => `if ${untouched(name)}; then unset ${name}; fi\n`);
  // For the prefix, which has to set PATH again inside the call.
  const paths = set.PATH
    ? `berth_plain_path=${shellQuote(base.PATH ?? '')} berth_login_path=${shellQuote(set.PATH)}\n`
    : '';
  return [...exports, ...removals, paths].join('');
}
