import type { Origin, OriginFacts } from '../sessions/profile.js';

/**
 * For an agent whose plugins run inside it, and give what they start no variable of its own. An MCP server has its
 * input from the agent, and what a plugin starts at the end of a turn is new.
 */
export function originByTiming(_env: unknown, { hasInput, justStarted }: OriginFacts): Origin | undefined {
  if (hasInput) return 'mcp';
  return justStarted ? 'hook' : undefined;
}
