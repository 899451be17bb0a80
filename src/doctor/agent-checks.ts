import type { AgentChecks } from '../agents/checks.js';
import { AGENTS } from '../agents/index.js';

export type ChecksByAgent = ReadonlyMap<string, AgentChecks>;

export async function loadAgentChecks(): Promise<ChecksByAgent> {
  return new Map(await Promise.all(AGENTS.map(async (agent) => [agent.name, await agent.loadChecks()] as const)));
}
