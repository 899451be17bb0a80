// Where Claude Code keeps a conversation's env files, and where Berth keeps its notes on them.
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { listIfPresent } from '../../system/files.js';

/** In the order in which Claude Code joins their files. */
const EVENTS = ['setup', 'sessionstart', 'cwdchanged', 'filechanged'];
const ENV_FILE = new RegExp(`^(${EVENTS.join('|')})-hook-(\\d+)\\.sh$`);

/**
 * `reload` is watched by Claude Code and names its process. `reloaded` is touched when the watch has fired.
 * `rewatch` is the hook output that renews the watch. `checked` is newer than every env file that has been repaired.
 * `untold` says that the model has yet to get its note.
 */
export const NOTES = ['reload', 'reloaded', 'rewatch', 'checked', 'untold'] as const;

export function configDirectory(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'));
}

export function sessionsRoot(config: string): string {
  return join(config, 'session-env');
}

export function conversationDirectory(env: NodeJS.ProcessEnv, conversation: string): string {
  return join(sessionsRoot(configDirectory(env)), conversation);
}

/** An id comes from a payload or a listing, and becomes part of a path. */
export function isConversationId(id: unknown): id is string {
  return typeof id === 'string' && /^[\w-]{1,128}$/.test(id);
}

export function notesDirectory(root: string): string {
  return join(root, '.berth');
}

/** Notes lie beside the session directory, so that they outlast whatever breaks it. */
export function noteOf(directory: string, note: (typeof NOTES)[number]): string {
  return join(notesDirectory(dirname(directory)), `${basename(directory)}.${note}`);
}

export function isHookFile(file: string): boolean {
  return ENV_FILE.test(basename(file));
}

export function envFilesIn(directory: string): string[] {
  return listIfPresent(directory)
    .flatMap((name) => {
      const [, event, position] = ENV_FILE.exec(name) ?? [];
      return event ? [{ name, event: EVENTS.indexOf(event), position: Number(position) }] : [];
    })
    .sort((a, b) => a.event - b.event || a.position - b.position)
    .map(({ name }) => join(directory, name));
}
