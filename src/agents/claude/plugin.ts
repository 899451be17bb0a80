// Berth's plugin for Claude Code. On Windows the shell is not wrapped, and Node runs the plugin's hooks.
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

/** One group of hooks for each event. */
export type Hooks = Record<string, [Json]>;

/** The hooks that `berth run` adds as a plugin, each with the command that `commandFor` gives for its arguments. */
export function pluginHooks(commandFor: (args: string[]) => { command: string; args?: string[] }): Hooks {
  const text = readFileSync(packagePath(...PLUGIN, 'hooks', 'hooks.json'), 'utf8');
  return JSON.parse(text, (_, value) => {
    if (!value?.args) return value;
    const { type, command: _plugins, args, ...rest } = value;
    return { type, ...commandFor(args), ...rest };
  }).hooks;
}

export function nodeHooks(node: string, script: string): Hooks {
  return pluginHooks((args) => ({ command: node, args: ['-e', RUN_IF_PRESENT, script, ...args] }));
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
