import { readFileSync } from 'node:fs';
import type { InstalledFile, SetupContext } from '../setup/description.js';
import { packagePath } from '../system/paths.js';
import { hookFiles, installedHook } from './start-hook.js';

/** A plugin as one file that needs nothing of the package, and the hook that it runs. Without that it does nothing. */
export function pluginFiles(agent: string, template: string, file: string, context: SetupContext): InstalledFile[] {
  const read = (name: string): string => readFileSync(packagePath('integrations', name), 'utf8');
  // opencode would take any export for a plugin.
  const shared = read('plugins/join.js').replace(/^export /gm, '');
  const plugin = read(`${agent}/${template}`)
    .replace(/^import .*\/join\.js';\n/m, '')
    .replace(/joinBerth\(.*\);/, () => `joinBerth(${JSON.stringify(installedHook(agent, context))});`);
  const content = `// Written by berth setup, which will overwrite any change.\n${shared}\n${plugin}`;
  return [{ file, content }, ...hookFiles(agent, context)];
}
