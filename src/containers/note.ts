// A stand-in leaves a note for each command that can create a container.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { type Flag, readFlags } from '../engine/container-command.js';
import { catching, MISSING } from '../system/errors.js';
import { readText } from '../system/files.js';

const NOTE_NAME = /^([0-9a-z]{7})-(\d+)\.note$/;
const FIRST_LINE = 'version=1\n';
const LAST_LINE = '\nend=\n';
const COMMANDS = ['label', 'compose', 'compose-use'] as const;
/** The variables that say where the engine is, or which project Compose means. */
export const NOTED_VARIABLES: readonly string[] = `COMPOSE_FILE HOME SSH_AUTH_SOCK XDG_CONFIG_HOME XDG_DATA_HOME
  XDG_RUNTIME_DIR DOCKER_API_VERSION DOCKER_CERT_PATH DOCKER_CONFIG DOCKER_CONTEXT DOCKER_HOST DOCKER_TLS
  DOCKER_TLS_VERIFY CONTAINER_CONNECTION CONTAINER_HOST CONTAINER_SSHKEY CONTAINERS_CONF CONTAINERS_CONF_OVERRIDE
  CONTAINERS_STORAGE_CONF STORAGE_DRIVER`.split(/\s+/);

export interface NoteFile {
  name: string;
  text: string;
}

export interface Note {
  session: string;
  /** The client, which the stand-in became. */
  pid: number;
  /** When the command began, on this machine's clock. */
  at: number;
  /** `label`: what it creates has Berth's labels. `compose`: it can create without them. `compose-use`: it can't. */
  command: (typeof COMMANDS)[number];
  program: string;
  directory: string;
  /** The flags before the subcommand, and those between `compose` and its own subcommand. */
  flags: Flag[];
  composeFlags: Flag[];
  /** The variables that say where the engine is. */
  env: Record<string, string>;
}

export function isNoteName(name: string): boolean {
  return NOTE_NAME.test(name);
}

/** Nothing if a value has a line break, or is an address with a password, which must not reach the disk. */
export function noteFile(
  { session, pid, command, program, directory, flags, composeFlags }: Omit<Note, 'at' | 'env'>,
  env: Readonly<Record<string, string | undefined>>,
): NoteFile | undefined {
  const joined = ({ name, value }: Flag): string => (value === undefined ? name : `${name}=${value}`);
  const lines = [
    `command=${command}`,
    `program=${program}`,
    `directory=${directory}`,
    ...flags.map((flag) => `flag=${joined(flag)}`),
    ...composeFlags.map((flag) => `compose=${joined(flag)}`),
    ...NOTED_VARIABLES.filter((name) => env[name]).map((name) => `${name}=${env[name]}`),
  ];
  if (lines.some((line) => /[\r\n]|:\/\/[^/:]*:[^/]*@/.test(line))) return undefined;
  return { name: `${session}-${pid}.note`, text: `${FIRST_LINE}${lines.join('\n')}${LAST_LINE}` };
}

/** Nothing if the note is not whole yet, or is of another version. */
export function readNote(file: string): Note | undefined {
  const [, session, pid] = NOTE_NAME.exec(basename(file)) ?? [];
  const text = readText(file) ?? '';
  const at = catching(MISSING, () => statSync(file).mtimeMs);
  if (!session || at === undefined || !text.startsWith(FIRST_LINE) || !text.endsWith(LAST_LINE)) return undefined;
  // A pid that was used twice has two notes in one file, and the file's time is that of the second.
  const lines = text.split(LAST_LINE).at(-2) ?? '';
  const fields = [...lines.matchAll(/^(\w+)=(.*)$/gm)].map(([, key = '', value = '']) => ({ key, value }));
  const all = (wanted: string): string[] => fields.filter(({ key }) => key === wanted).map(({ value }) => value);
  const command = COMMANDS.find((one) => one === all('command')[0]);
  const variables = fields.filter(({ key, value }) => /^[A-Z]/.test(key) && value !== '');
  return (
    command && {
      session,
      pid: Number(pid),
      at,
      command,
      program: all('program')[0] ?? '',
      directory: all('directory')[0] ?? '',
      flags: readFlags(all('flag'))?.flags ?? [],
      composeFlags: readFlags(all('compose'))?.flags ?? [],
      env: Object.fromEntries(variables.map(({ key, value }) => [key, value])),
    }
  );
}
