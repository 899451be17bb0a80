import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NO_HELPER, packagedHelper } from '../../platform/call-helper.js';
import { readText } from '../../platform/files.js';
import { packagePath } from '../../platform/paths.js';
import { findProgram, HAS_SH } from '../../platform/programs.js';
import type {
  Entry,
  InstalledFile,
  Json,
  SetupContext,
  SetupDescription,
  SetupTarget,
} from '../../setup/description.js';
import { fillScript } from '../../setup/scripts.js';
import { readSetting, readUserFile } from '../../setup/user-files.js';
import { installedPrefix, installedRoute } from './installed-prefix.js';
import { configDirectory, notesDirectory, sessionsRoot } from './layout.js';
import { findLive } from './live.js';
import { OWN_PREFIX, PREFIX, parseSettings, USER_PREFIX } from './settings.js';
import { nodeHooks } from './without-sh.js';

/** Without a helper, the prefix is a script that only passes its command on. */
function prefixFiles(context: SetupContext, inUse: boolean): InstalledFile[] {
  const file = installedPrefix(context);
  const copyOf = packagedHelper();
  const content = (copyOf && readUserFile(copyOf)) ?? fillScript('claude/berth-prefix', {});
  return [
    { file: `${file}.route`, content: installedRoute(context), inUse },
    { file, content, copyOf, executable: true, inUse },
  ];
}

function foldersIn(config: string): SetupDescription {
  return {
    signs: [config],
    processRecords: join(config, 'sessions'),
    workFolder: notesDirectory(sessionsRoot(config)),
  };
}

function setupWithSh(context: SetupContext): SetupDescription {
  const { env, directory, berth } = context;
  const config = configDirectory(env);
  const file = join(config, 'settings.json');
  const [prefix, hook] = [installedPrefix(context), join(directory, 'claude', 'berth-hook')];
  // Claude Code takes what follows " -" in a prefix for a flag.
  const usable = !prefix.includes(' -');
  // A running session keeps its prefix when the setting goes, and without the script its every call would fail.
  const inUse = findLive(config).pids.size > 0;
  const notes = usable
    ? []
    : [`Claude Code can't use ${prefix} as its shell prefix, so start it through the launcher.`];
  if (!packagedHelper()) notes.push(`For now ${NO_HELPER}`);
  const text = readText(file);
  if (text?.trim() && !parseSettings(text)) {
    notes.push(
      `Claude Code ignores ${file} unless it is plain JSON, with no comment or trailing comma. ` +
        'Until it is, only the launcher supervises Claude Code.',
    );
  }
  return {
    settings: [{ file, entries: [...(usable ? prefixEntries(file, prefix) : []), ...hookEntries(hook)] }],
    files: [
      ...prefixFiles(context, inUse),
      { file: hook, content: fillScript('claude/berth-hook', { berth_command: berth }), executable: true },
    ],
    launcher: {
      without: 'only its calls, hooks and MCP servers get the login environment, and not Claude Code itself',
      ideSetting: 'claudeCode.claudeProcessWrapper',
    },
    notes,
    ...foldersIn(config),
  };
}

function setupWithoutSh({ env, directory }: SetupContext): SetupDescription {
  const config = configDirectory(env);
  const script = join(directory, 'claude', 'berth-hook.cjs');
  const body = readFileSync(packagePath('integrations', 'claude', 'berth-hook.cjs'), 'utf8');
  const content = `// Written by berth setup, which will overwrite any change.\nconst installed = ${JSON.stringify(packagePath('dist', 'berth.cjs'))};\n${body}`;
  // The name survives an upgrade that moves Node.
  const hooks = nodeHooks(findProgram('node.exe', env.PATH ?? '') ? 'node' : process.execPath, script);
  const entries = Object.entries(hooks).map(([event, [group]]) => ({ at: ['hooks', event], append: group }));
  return {
    settings: [{ file: join(config, 'settings.json'), entries }],
    files: [{ file: script, content }],
    launcher: { without: 'it gets no fresh environment and no Job Object, and a process that detaches may be missed' },
    notes: [
      'Claude Code gets no shell prefix here, since that would break its MCP servers. So there are no caps per call.',
    ],
    ...foldersIn(config),
  };
}

/** The user's own prefix moves to a variable, from which Berth's prefix runs it. */
function prefixEntries(file: string, prefix: string): Entry[] {
  const current = readSetting(file, ['env', PREFIX]);
  const theirs =
    typeof current === 'string' && !OWN_PREFIX.test(current) ? current : readSetting(file, ['env', USER_PREFIX]);
  if (!theirs) return [{ at: ['env', PREFIX], set: prefix }];
  return [
    { at: ['env', PREFIX], set: prefix, previous: theirs },
    { at: ['env', USER_PREFIX], set: theirs },
  ];
}

/** The same hooks that `berth run` adds as a plugin. */
function hookEntries(command: string): Entry[] {
  const text = readFileSync(packagePath('integrations', 'claude', 'plugin', 'hooks', 'hooks.json'), 'utf8');
  const { hooks } = JSON.parse(text, (key, value) => (key === 'command' ? command : value));
  return Object.entries<[Json]>(hooks).map(([event, [group]]) => ({ at: ['hooks', event], append: group }));
}

export const claudeSetup: SetupTarget = { name: 'claude', setup: HAS_SH ? setupWithSh : setupWithoutSh };
