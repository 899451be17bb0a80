import { readFileSync } from 'node:fs';
import { packagePath } from '../platform/paths.js';
import type { SetupContext } from '../setup/description.js';

/** A plugin as one file that needs nothing of the package, so that the agent still starts once Berth is gone. */
export function standalonePlugin(template: string, { berth }: SetupContext): string {
  const read = (name: string): string => readFileSync(packagePath('integrations', name), 'utf8');
  // opencode would take any export for a plugin.
  const shared = read('plugins/join.js').replace(/^export /gm, '');
  const plugin = read(template)
    .replace(/^import .*\/join\.js';\n/m, '')
    .replace(/joinBerth\(('\w+')\)/, (_, agent: string) => `joinBerth(${agent}, [${JSON.stringify(berth)}])`);
  return `// Written by berth setup, which will overwrite any change.\n${shared}\n${plugin}`;
}
