import { basename } from 'node:path';
import { BerthError } from '../system/errors.js';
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

/** For a name that the user has typed. */
export function requireAdapter(name: string): Adapter {
  const adapter = adapterNamed(name);
  if (!adapter) throw new BerthError('usage', `there is no agent "${name}". Use one of ${AGENT_NAMES.join(', ')}.`);
  return adapter;
}

export function adapterFor(program: string): Adapter {
  const name = basename(program).replace(/\.(exe|cmd|[cm]?js)$/i, '');
  return ADAPTERS.find(({ programs }) => programs.includes(name)) ?? generic;
}
