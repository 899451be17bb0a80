// What the agents share whose plugins run inside them.
import type { Origin, OriginFacts } from '../sessions/profile.js';

/** Holds the launcher's pid. By it, integrations/plugins/join.js tells the agent that was launched from a nested one. */
export const LAUNCHER_VARIABLE = 'BERTH_LAUNCHER';

/**
 * A plugin gives what it starts no variable of its own. An MCP server has its input from the agent, and what a plugin
 * starts at the end of a turn is new.
 */
export function originByTiming(_env: unknown, { hasInput, justStarted }: OriginFacts): Origin | undefined {
  if (hasInput) return 'mcp';
  return justStarted ? 'hook' : undefined;
}
