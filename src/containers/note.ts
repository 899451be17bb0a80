// A stand-in leaves a note for each command that can create a container. integrations/containers/note.route writes it.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { readText } from '../platform/files.js';
import { attempt } from '../text/errors.js';

const NOTE_NAME = /^([0-9a-z]{7})-(\d+)\.note$/;
const FIRST_LINE = 'version=1\n';
const LAST_LINE = '\nend=\n';
const COMMANDS = ['label', 'compose', 'compose-use'] as const;
/** These flags take no value. Any other takes the next word, unless its value is joined to it. */
const SWITCHES = new Set(
  '-D --debug --tls --tlsverify -r --remote --syslog --transient-store --compatibility --dry-run --all-resources --verbose --no-ansi'.split(
    ' ',
  ),
);

export interface Flag {
  name: string;
  value?: string;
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

function flagsIn(words: string[]): Flag[] {
  const flags: Flag[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const joined = /^(--[^=]+)=(.*)$/.exec(word) ?? /^(-[^-])=?(.+)$/.exec(word);
    if (joined?.[1]) flags.push({ name: joined[1], value: joined[2] });
    else flags.push(SWITCHES.has(word) ? { name: word } : { name: word, value: words.shift() });
  }
  return flags;
}

/** Nothing if the note is not whole yet, or is of another version. */
export function readNote(file: string): Note | undefined {
  const [, session, pid] = NOTE_NAME.exec(basename(file)) ?? [];
  const text = readText(file) ?? '';
  const at = attempt(() => statSync(file).mtimeMs);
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
      flags: flagsIn(all('flag')),
      composeFlags: flagsIn(all('compose')),
      env: Object.fromEntries(variables.map(({ key, value }) => [key, value])),
    }
  );
}
