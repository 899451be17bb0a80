// Turns a descriptor's `Installation` into the files and settings that `berth setup` writes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { InstalledFile, SetupContext, SetupDescription, SetupTarget } from '../setup/description.js';
import { shimFiles } from '../setup/scripts.js';
import { runsShellScripts } from '../system/host.js';
import { packagePath } from '../system/paths.js';
import { shellQuote } from '../system/printable.js';
import { hookShim, type Installation } from './adapter.js';

function installedHook(agent: string, { directory }: SetupContext): string {
  return join(directory, agent, 'berth-hook');
}

export function hookFiles(agent: string, context: SetupContext): InstalledFile[] {
  return shimFiles(installedHook(agent, context), hookShim(agent).fields, `hook ${agent}`, context);
}

/** Settings travel to machines and containers that have no Berth. There this line does nothing, and says nothing. */
export function hookCommand(agent: string, context: SetupContext, ...args: string[]): string {
  const program = shellQuote(installedHook(agent, context));
  return [`[ ! -x ${program} ] || exec ${program}`, ...args].join(' ');
}

export function readIntegration(...path: string[]): string {
  return readFileSync(packagePath('integrations', ...path), 'utf8');
}

/** A plugin as one file that needs nothing of the package. Without the installed hook it does nothing. */
function pluginText(agent: string, template: string, context: SetupContext): string {
  // opencode would take any export for a plugin.
  const shared = readIntegration('plugins', 'join.js').replace(/^export /gm, '');
  const plugin = readIntegration(agent, template)
    .replace(/^import .*\/join\.js';\n/m, '')
    .replace(/joinBerth\(.*\);/, () => `joinBerth(${JSON.stringify(installedHook(agent, context))});`);
  return `// Written by berth setup, which will overwrite any change.\n${shared}\n${plugin}`;
}

export function setupTarget(name: string, describe: (context: SetupContext) => Installation): SetupTarget {
  function setup(context: SetupContext): SetupDescription {
    const { sign, withoutLauncher, notes, startHook, plugin } = describe(context);
    // The hook and the plugin need sh. Where there is none, only the launcher is installed.
    if (!runsShellScripts) return { launcher: { without: 'it is not supervised' }, sign };
    const hook = startHook && { type: 'command', command: hookCommand(name, context), timeout: startHook.timeout };
    const plugins = plugin ? [{ file: plugin.file, content: pluginText(name, plugin.template, context) }] : [];
    return {
      settings: hook && [
        { file: startHook.file, entries: [{ at: ['hooks', 'SessionStart'], append: { hooks: [hook] } }] },
      ],
      files: [...plugins, ...(hook || plugin ? hookFiles(name, context) : [])],
      launcher: { without: withoutLauncher },
      notes,
      sign,
    };
  }
  return { name, setup };
}
