import { join } from 'node:path';
import { parseJson } from '../../base/text/json.js';
import type { Entry, InstalledFile, SetupContext, SetupDescription, SetupTarget } from '../../setup/description.js';
import { shimFiles } from '../../setup/scripts.js';
import { readSetting } from '../../setup/user-files.js';
import { NO_HELPER, packagedHelper } from '../../system/call-helper.js';
import { findProgram, runsShellScripts } from '../../system/host.js';
import { packagePath } from '../../system/paths.js';
import { readSettings } from '../settings-files.js';
import { hookCommand, hookFiles, readIntegration } from '../setup.js';
import { configDirectory, notesDirectory, sessionsRoot } from './layout.js';
import { findLive } from './live.js';
import { isOwnShell, KINDS, SHELL_SETTING, shellShim, usualShell } from './own-shell.js';
import { type Hooks, nodeHooks, pluginHooks } from './plugin.js';

function foldersIn(config: string): Omit<SetupDescription, 'launcher'> {
  return {
    sign: config,
    processRecords: join(config, 'sessions'),
    workFolder: notesDirectory(sessionsRoot(config)),
  };
}

/** The shim for the user's shell, or why there can be none. */
function planShell(settings: string, context: SetupContext): { files: InstalledFile[]; entries: Entry[] } | string {
  const { env, directory } = context;
  if (!packagedHelper()) return `For now ${NO_HELPER}`;
  const theirs = readSetting(settings, ['env', SHELL_SETTING]);
  const inSettings = readSetting(settings, ['env', 'SHELL']);
  const usual = usualShell([env[SHELL_SETTING], typeof inSettings === 'string' ? inSettings : env.SHELL], env.PATH);
  const onlyLauncher = 'so only the launcher gives calls their caps and the login environment.';
  // On a machine without Berth, a choice that had been displaced would be lost.
  if (theirs !== undefined && !isOwnShell(String(theirs))) return `${settings} sets ${SHELL_SETTING}, ${onlyLauncher}`;
  if (!usual) return `There is no bash or zsh for Claude Code, ${onlyLauncher}`;
  // Claude Code looks for the kind of shell anywhere in the path.
  if (KINDS.some((kind) => kind !== usual.kind && directory.includes(kind)))
    return `Claude Code would mistake the kind of a shell in ${directory}, ${onlyLauncher}`;
  const shim = join(directory, 'claude', usual.kind);
  // A running session keeps its shell when the setting goes, and without the file its every call would fail.
  const inUse = findLive(configDirectory(env)).pids.size > 0;
  const files = shimFiles(shim, shellShim(usual.kind, usual.path).fields, '', context);
  return { files: files.map((file) => ({ ...file, inUse })), entries: [{ at: ['env', SHELL_SETTING], set: shim }] };
}

function hookEntries(hooks: Hooks): Entry[] {
  return Object.entries(hooks).map(([event, [group]]) => ({ at: ['hooks', event], append: group }));
}

function setupWithSh(context: SetupContext): SetupDescription {
  const config = configDirectory(context.env);
  const file = join(config, 'settings.json');
  const shell = planShell(file, context);
  const { files, entries } = typeof shell === 'string' ? { files: [], entries: [] } : shell;
  const notes = typeof shell === 'string' ? [shell] : [];
  const text = readSettings(file);
  if (text?.trim() && !parseJson(text)) {
    notes.push(
      `Claude Code ignores ${file} unless it is plain JSON, with no comment or trailing comma. ` +
        'Until it is, only the launcher supervises Claude Code.',
    );
  }
  const hooks = pluginHooks((args) => ({ command: hookCommand('claude', context, ...args) }));
  return {
    settings: [{ file, entries: [...entries, ...hookEntries(hooks)] }],
    files: [...files, ...hookFiles('claude', context)],
    launcher: {
      without: 'only its calls get the login environment, and not its hooks, its MCP servers or Claude Code itself',
      ideSetting: 'claudeCode.claudeProcessWrapper',
    },
    notes,
    ...foldersIn(config),
  };
}

function setupWithoutSh({ env, directory }: SetupContext): SetupDescription {
  const config = configDirectory(env);
  const script = join(directory, 'claude', 'berth-hook.cjs');
  const body = readIntegration('claude', 'berth-hook.cjs');
  const content = `// Written by berth setup, which will overwrite any change.\nconst installed = ${JSON.stringify(packagePath('dist', 'berth.cjs'))};\n${body}`;
  // The name survives an upgrade that moves Node.
  const hooks = nodeHooks(findProgram('node.exe', env.PATH ?? '') ? 'node' : process.execPath, script);
  return {
    settings: [{ file: join(config, 'settings.json'), entries: hookEntries(hooks) }],
    files: [{ file: script, content }],
    launcher: { without: 'it gets no fresh environment and no Job Object, and a process that detaches may be missed' },
    notes: ["Claude Code's shell can't be wrapped here, so there are no caps per call."],
    ...foldersIn(config),
  };
}

export const claudeSetup: SetupTarget = { name: 'claude', setup: runsShellScripts ? setupWithSh : setupWithoutSh };
