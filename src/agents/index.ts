import { basename } from 'node:path';
import type { Adapter, Agent } from './adapter.js';
import { claude } from './claude/adapter.js';
import { codex } from './codex/adapter.js';
import { gemini } from './gemini/adapter.js';
import { opencode } from './opencode/adapter.js';
import { pi } from './pi/adapter.js';

/** Any other command. It gets the environment, the tree's ceiling and clean-up, and `$BERTH_SHELL` for its calls. */
const generic: Adapter = { name: 'generic', programs: [], withheld: [] };

/** The one place where an agent is registered. */
export const AGENTS: readonly Agent[] = [claude, codex, opencode, pi, gemini];
export const ADAPTERS: readonly [Adapter, ...Adapter[]] = [generic, ...AGENTS];
export const AGENT_NAMES: readonly string[] = ADAPTERS.map(({ name }) => name);

export function adapterNamed(name: string): Adapter | undefined {
  return ADAPTERS.find((adapter) => adapter.name === name);
}

export function adapterFor(program: string): Adapter {
  const name = basename(program).replace(/\.(exe|cmd|[cm]?js)$/i, '');
  return ADAPTERS.find(({ programs }) => programs.includes(name)) ?? generic;
}
