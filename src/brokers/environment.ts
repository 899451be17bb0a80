import { delimiter, join, sep } from 'node:path';
import { SESSION_VARIABLES } from '../agents/session-variables.js';
import { type Paths, packagePath } from '../platform/paths.js';
import type { Subject } from './broker.js';

const OWN_VARIABLES = /^BERTH_(SESSION|CALL|STATE|SHELL|REAL_SHELL|NODE|CLAUDE_.*|BROKER_.*)$/;

/** The caller's environment without what ties it to the caller's session, since a broker serves others too. */
export function brokerEnvironment(
  env: Record<string, string>,
  { name, workspace, socket }: Subject & { socket: string },
  paths: Paths,
): Record<string, string> {
  const wrappers = [join(paths.state, 'sessions'), packagePath('shell'), packagePath('integrations')];
  const wraps = (path: string): boolean => wrappers.some((directory) => path.startsWith(directory + sep));
  const kept: Record<string, string> = {};
  for (const [key, value] of Object.entries(env)) {
    if ([OWN_VARIABLES, ...SESSION_VARIABLES].some((pattern) => pattern.test(key))) continue;
    if (key.toUpperCase() === 'PATH') {
      kept[key] = value
        .split(delimiter)
        .filter((entry) => !wraps(entry + sep))
        .join(delimiter);
    } else if (!wraps(value)) kept[key] = value;
  }
  return { ...kept, BERTH_BROKER_SOCKET: socket, BERTH_BROKER_NAME: name, BERTH_BROKER_WORKSPACE: workspace };
}
