// On Windows, Claude Code starts its MCP servers by way of the shell prefix, and through cmd.exe, which can't run a
// shell script. So there it gets no prefix, and hooks that Node runs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureDirectory, replaceFile } from '../../platform/files.js';
import { packagePath } from '../../platform/paths.js';
import type { Json } from '../../setup/description.js';
import type { Launch } from '../adapter.js';
import { hasInstalledHooks } from './settings.js';

const PLUGIN = ['integrations', 'claude', 'plugin'];

/** The plugin's hooks, each run as `node script MODE`. */
export function nodeHooks(node: string, script: string): Record<string, [Json]> {
  const text = readFileSync(packagePath(...PLUGIN, 'hooks', 'hooks.json'), 'utf8');
  return JSON.parse(text, (key, value) => (key === 'command' ? node : key === 'args' ? [script, ...value] : value))
    .hooks;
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
