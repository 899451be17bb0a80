// On Windows, Claude Code's shell is not wrapped, and Node runs its hooks.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../setup/description.js';
import { ensureDirectory, replaceFile } from '../../system/files.js';
import { packagePath } from '../../system/paths.js';
import type { Launch } from '../adapter.js';
import { hasInstalledHooks } from './settings.js';

const PLUGIN = ['integrations', 'claude', 'plugin'];

/** Where the script is missing, as on a machine without Berth, this does nothing and says nothing. */
const RUN_IF_PRESENT = "require('fs').existsSync(process.argv[1]) && require(process.argv[1])";

/** The plugin's hooks, each run by Node with the script and its mode. */
export function nodeHooks(node: string, script: string): Record<string, [Json]> {
  const text = readFileSync(packagePath(...PLUGIN, 'hooks', 'hooks.json'), 'utf8');
  return JSON.parse(text, (key, value) =>
    key === 'command' ? node : key === 'args' ? ['-e', RUN_IF_PRESENT, script, ...value] : value,
  ).hooks;
}

export function prepareWithoutSh(launch: Launch): void {
  if (hasInstalledHooks(launch)) return;
  const plugin = join(launch.directory, 'claude-plugin');
  const hooks = nodeHooks(process.execPath, packagePath('integrations', 'claude', 'berth-hook.cjs'));
  const manifest = join('.claude-plugin', 'plugin.json');
  for (const folder of ['hooks', '.claude-plugin']) ensureDirectory(join(plugin, folder));
  replaceFile(join(plugin, manifest), readFileSync(packagePath(...PLUGIN, manifest)));
  replaceFile(join(plugin, 'hooks', 'hooks.json'), JSON.stringify({ hooks }));
  launch.argv.splice(1, 0, '--plugin-dir', plugin);
}
