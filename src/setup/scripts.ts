import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../platform/paths.js';
import { HAS_SH, transparentShell } from '../platform/programs.js';
import { commandScript } from '../platform/user-commands.js';
import { shellQuote } from '../text/printable.js';
import { batchLauncher } from './batch-launcher.js';
import { type InstalledFile, launcherDirectory, type SetupContext, type SetupTarget } from './description.js';
import { findPastLaunchers } from './past-launchers.js';

/** A script from the package's integrations/ folder, with the variables that it expects set at its top. */
export function fillScript(template: string, variables: Record<string, string>): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)}\n`);
  const body = readFileSync(packagePath('integrations', template), 'utf8').replace(/^#!.*\n/, '');
  return `#!${transparentShell().join(' ')}\n# Written by berth setup, which will overwrite any change.\n${assignments.join('')}\n${body}`;
}

function uninstallerPath({ directory }: SetupContext): string {
  return join(directory, 'uninstall.cjs');
}

function berthScript(file: string, caller: 'agent' | 'user', context: SetupContext): InstalledFile {
  const variables = {
    berth_node: process.execPath,
    berth_entry: packagePath('dist', 'berth.cjs'),
    berth_uninstaller: uninstallerPath(context),
    berth_caller: caller,
  };
  return { file, content: fillScript('setup/berth.sh', variables), executable: true };
}

export function berthCommand(context: SetupContext): InstalledFile {
  return berthScript(context.berth, 'agent', context);
}

/** A `berth` that stays on PATH when the user switches to another Node, and an uninstaller that outlives the package. */
export function commandsForUser(context: SetupContext): InstalledFile[] {
  const uninstaller = {
    file: uninstallerPath(context),
    content: readFileSync(packagePath('dist', 'uninstall.cjs'), 'utf8'),
  };
  return HAS_SH
    ? [uninstaller, berthScript(join(launcherDirectory(context), 'berth'), 'user', context)]
    : [uninstaller];
}

export function launcherOf(target: SetupTarget, context: SetupContext): InstalledFile {
  const program = target.program ?? target.name;
  const recorded = findPastLaunchers(program, context.env.PATH) ?? '';
  const variables = {
    berth_agent: target.name,
    berth_program: program,
    berth_command: context.berth,
    berth_recorded: recorded,
  };
  return commandScript(join(launcherDirectory(context), program), {
    sh: () => fillScript('setup/launcher.sh', variables),
    batch: () => batchLauncher(target.name, program, recorded, context.env.USERPROFILE),
  });
}

/** The first of these is the program. */
export function launcherFiles(target: SetupTarget, context: SetupContext): InstalledFile[] {
  return [launcherOf(target, context)];
}
