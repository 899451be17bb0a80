import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseJson } from '../../base/text/json.js';
import { setupContext } from '../../setup/description.js';
import { runsShellScripts } from '../../system/host.js';
import { workspaceOf } from '../../system/paths.js';
import { shellQuote } from '../../system/printable.js';
import type { Launch, Variables } from '../adapter.js';
import { readSettings } from '../settings-files.js';
import { configDirectory } from './layout.js';

/** The process name: npm's build is claude.exe everywhere, and the native installer's is its version. */
export const AGENT_NAME = /^(claude(\.exe)?|\d+\.\d+\.\d+)$/;

function flagValue(flag: string, argv: readonly string[]): string | undefined {
  const at = argv.findLastIndex((word) => word === flag || word.startsWith(`${flag}=`));
  return at < 0 ? undefined : argv[at] === flag ? argv[at + 1] : argv[at]?.slice(flag.length + 1);
}

export function hasSettingsFlag(argv: readonly string[]): boolean {
  return flagValue('--settings', argv) !== undefined;
}

/** `source` is `user`, `project` or `local`. The Agent SDK turns them off with this flag. */
function readsSource(source: string, argv: readonly string[]): boolean {
  return flagValue('--setting-sources', argv)?.includes(source) ?? true;
}

/** Whether this launch will read user settings that `berth setup` has put its hooks in. */
export function hasInstalledHooks({ argv, env }: Pick<Launch, 'argv' | 'env'>): boolean {
  if (!readsSource('user', argv)) return false;
  const text = readSettings(join(configDirectory(env), 'settings.json'));
  // The settings may have come from another machine, or outlasted Berth's files.
  const hook = join(setupContext(env).directory, 'claude', runsShellScripts ? 'berth-hook' : 'berth-hook.cjs');
  return (
    !!text?.includes(runsShellScripts ? JSON.stringify(shellQuote(hook)).slice(1, -1) : 'berth-hook') &&
    // Claude Code ignores the whole of a settings file that has a comment or a trailing comma.
    !!parseJson(text) &&
    existsSync(hook)
  );
}

/** The variables that Claude Code's settings set. They beat those in its environment. */
export function settingsVariables({ argv, env, cwd }: Pick<Launch, 'argv' | 'env' | 'cwd'>): Variables {
  const flag = flagValue('--settings', argv);
  const projects = [...new Set([cwd, workspaceOf(cwd)])].map((directory) => join(directory, '.claude'));
  const sources = {
    local: projects.map((directory) => join(directory, 'settings.local.json')),
    project: [join(cwd, '.claude', 'settings.json')],
    user: [join(configDirectory(env), 'settings.json')],
  };
  const files = Object.entries(sources).flatMap(([source, paths]) => (readsSource(source, argv) ? paths : []));
  const given = flag?.trimStart().startsWith('{') ? flag : flag && readSettings(resolve(cwd, flag));
  const variables: Variables = {};
  for (const text of [given, ...files.map(readSettings)].filter((one) => one?.includes('"env"'))) {
    for (const [name, value] of Object.entries(parseJson<{ env?: object }>(text)?.env ?? {})) {
      if (typeof value === 'string' || typeof value === 'number') variables[name] ??= String(value);
    }
  }
  return variables;
}
