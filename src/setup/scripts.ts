import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../platform/paths.js';
import { transparentShell } from '../platform/programs.js';
import { commandScript } from '../platform/user-commands.js';
import { shellQuote } from '../text/printable.js';
import { batchLauncher } from './batch-launcher.js';
import type { InstalledFile, SetupContext, SetupTarget } from './description.js';
import { findPastLaunchers } from './past-launchers.js';

/** A script from the package's integrations/ folder, with the variables that it expects set at its top. */
export function fillScript(template: string, variables: Record<string, string>): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)}\n`);
  const body = readFileSync(packagePath('integrations', template), 'utf8').replace(/^#!.*\n/, '');
  return `#!${transparentShell().join(' ')}\n# Written by berth setup, which will overwrite any change.\n${assignments.join('')}\n${body}`;
}

export function berthCommand(context: SetupContext): InstalledFile {
  const variables = { berth_node: process.execPath, berth_entry: packagePath('dist', 'berth.cjs') };
  return { file: context.berth, content: fillScript('setup/berth.sh', variables), executable: true };
}

export function launcherDirectory({ directory }: SetupContext): string {
  return join(directory, 'bin');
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
