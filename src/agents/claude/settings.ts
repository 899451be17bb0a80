import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readText } from '../../platform/files.js';
import { workspaceOf } from '../../platform/paths.js';
import { attempt } from '../../text/errors.js';
import type { Launch } from '../adapter.js';

// A string, so that its content is passed over; or a comment; or a comma before a closing bracket.
const NOT_JSON = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\/|,(?=\s*[}\]])|^\ufeff/g;

function settingsFlag(argv: readonly string[]): string | undefined {
  const at = argv.findLastIndex((word) => word === '--settings' || word.startsWith('--settings='));
  return at < 0 ? undefined : argv[at]?.slice('--settings='.length) || argv[at + 1];
}

export function hasSettingsFlag(argv: readonly string[]): boolean {
  return settingsFlag(argv) !== undefined;
}

/** The value that Claude Code's settings give a variable, which beats the one in its environment. */
export function settingsVariable(
  name: string,
  { argv, env, cwd }: Pick<Launch, 'argv' | 'env' | 'cwd'>,
): string | undefined {
  const flag = settingsFlag(argv);
  const projects = [cwd, workspaceOf(cwd)].map((directory) => join(directory, '.claude'));
  const files = [
    ...projects.map((directory) => join(directory, 'settings.local.json')),
    join(cwd, '.claude', 'settings.json'),
    join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'), 'settings.json'),
  ];
  const given = flag?.trimStart().startsWith('{') ? flag : flag && readText(resolve(cwd, flag));
  for (const text of [given, ...files.map(readText)]) {
    if (!text?.includes(name)) continue;
    const value: unknown = attempt(() => JSON.parse(text.replace(NOT_JSON, '$1')).env[name]);
    if (typeof value === 'string' || typeof value === 'number') return String(value);
  }
  return undefined;
}
