import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagedHelper, wayToBerth } from '../system/call-helper.js';
import { encodeFields, type Fields } from '../system/helper-fields.js';
import { programSuffix, runsShellScripts, transparentShell } from '../system/host.js';
import { berthPaths, packagePath } from '../system/paths.js';
import { shellQuote } from '../system/printable.js';
import { type InstalledFile, launcherDirectory, type SetupContext, type SetupTarget } from './description.js';
import { findPastLaunchers } from './past-launchers.js';
import { readUserFile } from './user-files.js';

const NOTICE = '# Written by berth setup, which will overwrite any change.';

/** A script from the package's integrations/ folder, with the variables that it expects set at its top. */
function fillScript(template: string, variables: Record<string, string>): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellQuote(value)}\n`);
  const body = readFileSync(packagePath('integrations', template), 'utf8').replace(/^#!.*\n/, '');
  return `#!${transparentShell().join(' ')}\n${NOTICE}\n${assignments.join('')}\n${body}`;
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
  return runsShellScripts
    ? [uninstaller, berthScript(join(launcherDirectory(context), 'berth'), 'user', context)]
    : [uninstaller];
}

/**
 * A copy of the helper with its fields beside it. It needs neither Node nor the package while a supervisor runs.
 * Without a helper it is a script that runs `berth`, with `berthWords` before its own arguments.
 */
export function shimFiles(file: string, fields: Fields, berthWords: string, context: SetupContext): InstalledFile[] {
  const copyOf = packagedHelper();
  const content = copyOf && readUserFile(copyOf);
  if (!content) {
    const script = `#!${transparentShell().join(' ')}\n${NOTICE}\nexec ${shellQuote(context.berth)} ${berthWords} "$@"\n`;
    return runsShellScripts ? [{ file, content: script, executable: true }] : [];
  }
  const command = runsShellScripts ? context.berth : wayToBerth().command;
  return [
    { file: file + programSuffix, content, copyOf, executable: true },
    { file: `${file}.berth`, content: encodeFields({ root: berthPaths('').root, command, ...fields }) },
  ];
}

/** The first of these is the program. On Windows there are none without a helper. */
export function launcherFiles({ name }: SetupTarget, context: SetupContext): InstalledFile[] {
  const program = findPastLaunchers(name, context.env.PATH);
  const words = `run --agent ${name} -- ${shellQuote(program ?? name)}`;
  return shimFiles(join(launcherDirectory(context), name), { role: 'launcher', agent: name, program }, words, context);
}
