import { delimiter, join, sep } from 'node:path';
import { matchesAny } from '../env/names.js';
import { integrationRoots } from '../system/call-helper.js';
import type { Variables } from './adapter.js';
import { AGENTS } from './index.js';
import { restoreShells } from './other.js';

const OWN_NAMES = [
  'SESSION',
  'CALL',
  'STATE',
  'SHELL',
  'REAL_SHELL',
  'NODE',
  'STARTED',
  'PROBE_ID',
  'SIGNAL_SCOPE',
  'BROKER_*',
].map((name) => `BERTH_${name}`);

/** An environment without what ties it to a session of any agent, and without the paths that lead to Berth's wrappers. */
export function withoutSession(original: Readonly<Variables>, state: string): Variables {
  const env = { ...original };
  restoreShells(env);
  for (const agent of AGENTS) agent.restore?.(env);
  const declared = [...OWN_NAMES, ...AGENTS.flatMap(({ variables }) => variables)];
  const wrappers = [join(state, 'sessions'), ...integrationRoots()];
  const leadsToWrapper = (path: string): boolean => wrappers.some((directory) => path.startsWith(directory + sep));
  for (const [name, value] of Object.entries(env)) {
    if (name.toUpperCase() === 'PATH') {
      env[name] = value
        .split(delimiter)
        .filter((entry) => !leadsToWrapper(entry + sep))
        .join(delimiter);
    } else if (matchesAny(declared, name) || leadsToWrapper(value)) delete env[name];
  }
  return env;
}
