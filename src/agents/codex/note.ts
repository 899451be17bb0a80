// Without a trusted hook, Codex takes context only as `developer_instructions`, and one value of that replaces another.
import { basename, dirname, join, resolve } from 'node:path';
import { pathsIn } from '../../base/store/files.js';
import { launchersKeepArguments } from '../../system/host.js';
import type { Launch, NoteChannel } from '../adapter.js';
import { readSettings } from '../settings-files.js';
import { commandOf, directoryOf, runModeOf } from './arguments.js';
import { codexHome } from './prepare.js';

/** Holds the session that has been given its note, so that the start hook does not give it again. */
export const TOLD_VARIABLE = 'BERTH_CODEX_TOLD';

const KEY = 'developer_instructions';
const SETS_KEY = new RegExp(`^[^#\\n]*\\b${KEY}\\b`, 'm');
const SYSTEM_FOLDER = '/etc/codex';
/** Codex's copy of the config that an organisation sends from a server. Its TOML lies in JSON strings. */
const CLOUD_CONFIG = 'cloud-config-bundle-cache.json';
/** Their clients choose a folder, and so a project's config, for each thread. */
const SERVERS = ['app-server', 'exec-server', 'mcp-server'];

function withAncestors(directory: string): string[] {
  return dirname(directory) === directory ? [directory] : [directory, ...withAncestors(dirname(directory))];
}

function isResume(argv: readonly string[]): boolean {
  return commandOf(argv)
    .slice(0, 2)
    .some((word) => word === 'resume' || word === 'fork');
}

/** Whether any config that this launch might read has the key. A profile that is not in use counts too. */
function hasOwnInstructions({ argv, env, cwd }: Launch): boolean {
  const shared = [codexHome(env), SYSTEM_FOLDER].flatMap(pathsIn).filter((file) => file.endsWith('.toml'));
  const projects = withAncestors(resolve(cwd, directoryOf(argv) ?? '.'));
  const files = [...shared, ...projects.map((folder) => join(folder, '.codex', 'config.toml'))];
  const given = [...argv, readSettings(join(codexHome(env), CLOUD_CONFIG)) ?? ''];
  return given.some((text) => text.includes(KEY)) || files.some((file) => SETS_KEY.test(readSettings(file) ?? ''));
}

/**
 * A TOML string in which the second character of every word is escaped. The text lands on Codex's command line, where
 * `pkill -f vite` or `pkill -f server` would otherwise find it and end the agent.
 */
function hideFromSearches(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/\b(\w)(\w)/g, (_, first: string, second: string) => first + escaped(second));
}

function startsConversation(argv: readonly string[]): boolean {
  return runModeOf(argv) !== 'elsewhere' && !SERVERS.includes(commandOf(argv)[0] ?? '');
}

/** Whether the note can go on this launch's command line, provided that Codex has the flag. */
export function takesNoteAsFlag(launch: Launch): boolean {
  const { argv } = launch;
  // With `--agent codex` the program may be another, such as npx, which would take the flag for its own.
  if (!startsConversation(argv) || isResume(argv) || !/^codex\b/.test(basename(argv[0] ?? ''))) return false;
  // Without sh, Codex starts through a batch file, which would read the note's quotes again.
  return launchersKeepArguments && !hasOwnInstructions(launch);
}

export function noteAtLaunch(launch: Launch): NoteChannel | undefined {
  const { argv, env, help } = launch;
  // A resumed thread keeps the instructions that it began with.
  if (startsConversation(argv) && isResume(argv)) return { kind: 'resumed' };
  if (!help?.includes('--config') || !takesNoteAsFlag(launch)) return undefined;
  return {
    kind: 'new',
    give(note): void {
      argv.splice(1, 0, '--config', `${KEY}=${hideFromSearches(note)}`);
      env[TOLD_VARIABLE] = env.BERTH_SESSION ?? '';
    },
  };
}
