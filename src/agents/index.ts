import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { agentsWithReceipts, receiptPath, setupContext } from '../setup/description.js';
import { BerthError } from '../system/errors.js';
import type { Adapter, Agent } from './adapter.js';
import { claude } from './claude/adapter.js';
import { codex } from './codex/adapter.js';
import { copilot } from './copilot/adapter.js';
import { gemini } from './gemini/adapter.js';
import { opencode } from './opencode/adapter.js';
import { canNameAgent, otherAgent } from './other.js';
import { pi } from './pi/adapter.js';
import { qwen } from './qwen/adapter.js';

/** A command that is no agent. It gets the environment, the tree's ceiling, clean-up and `$BERTH_SHELL`. */
const generic: Adapter = { name: 'generic', programs: [], withheld: [] };

/** The one place where an agent's descriptor is registered. */
export const AGENTS: readonly Agent[] = [claude, codex, opencode, pi, gemini, copilot, qwen];
export const ADAPTERS: readonly [Adapter, ...Adapter[]] = [generic, ...AGENTS];
export const AGENT_NAMES: readonly string[] = ADAPTERS.map(({ name }) => name);

/** For the name in a launcher or a record. One that has no descriptor was given to `berth setup`. */
export function adapterNamed(name: string): Adapter {
  return ADAPTERS.find((adapter) => adapter.name === name) ?? (canNameAgent(name) ? otherAgent(name) : generic);
}

/** Those with a descriptor, then the others that are set up, then any others of `alsoNamed`. */
export function allAgents(alsoNamed: readonly string[] = []): Agent[] {
  const names = new Set([...agentsWithReceipts(setupContext()), ...alsoNamed]);
  return [...AGENTS, ...[...names].filter((name) => !AGENT_NAMES.includes(name) && canNameAgent(name)).map(otherAgent)];
}

/** For a name that the user has typed. */
export function requireAdapter(name: string): Adapter {
  const known = [generic, ...allAgents()];
  const adapter = known.find((one) => one.name === name);
  if (adapter) return adapter;
  const names = known.map((one) => one.name).join(', ');
  throw new BerthError('usage', `there is no agent "${name}". Use one of ${names}, or add it with \`berth setup\`.`);
}

export function adapterFor(program: string): Adapter {
  const file = basename(program);
  const name = file.replace(/\.(exe|cmd|[cm]?js)$/i, '');
  const described = ADAPTERS.find(({ programs }) => programs.includes(name));
  if (described) return described;
  const setUp = [file, name].find((one) => canNameAgent(one) && existsSync(receiptPath(setupContext(), one)));
  return setUp ? otherAgent(setUp) : generic;
}
