import type { EnvChanges } from '../../client/messages/sessions.js';
import { exactly, variableStatements } from '../../env/statements.js';
import { shellQuote } from '../../text/printable.js';
import type { Variables } from '../adapter.js';

/**
 * The call helper's statements for the changes that were worked out against the agent's own environment, `base`.
 * A value that is not the agent's was given on purpose, by its settings or an MCP server's, and stays.
 */
export function exportScript({ set, unset }: Pick<EnvChanges, 'set' | 'unset'>, base: Variables): string {
  const statements = variableStatements({ set, unset }, base);
  if (!set.PATH) return statements.join('\n');
  return [
    `unless "\${PATH}" ${exactly(base.PATH ?? '')} export PATH="\${PATH}":${shellQuote(set.PATH)}`,
    ...statements,
    // For the prefix, which has to set PATH again inside the call.
    `berth_plain_path=${shellQuote(base.PATH ?? '')} berth_login_path=${shellQuote(set.PATH)}`,
  ].join('\n');
}
