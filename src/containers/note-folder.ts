// The first release's stand-ins left their notes in files. One that was never taken in still leads to its containers.
import { basename } from 'node:path';
import { removeOldFiles } from '../base/log/output-files.js';
import { pathsIn, removeIfPossible, statIfPresent } from '../base/store/files.js';
import { readFlags } from '../engine/container-command.js';
import { readText } from '../system/files.js';
import { NOTED_COMMANDS, type Note } from './note.js';

const NOTE_NAME = /^([0-9a-z]{7})-(\d+)\.note$/;
const FIRST_LINE = 'version=1\n';
const LAST_LINE = '\nend=\n';
/** A note that nothing could make use of for this long is removed. */
const UNUSED_MS = 7 * 24 * 3600_000;

/** Nothing if the note is not whole, or is of another version. */
export function readNote(file: string): Note | undefined {
  const [, session, pid] = NOTE_NAME.exec(basename(file)) ?? [];
  const text = readText(file) ?? '';
  const at = statIfPresent(file)?.mtimeMs;
  if (!session || at === undefined || !text.startsWith(FIRST_LINE) || !text.endsWith(LAST_LINE)) return undefined;
  // A pid that was used twice has two notes in one file, and the file's time is that of the second.
  const lines = text.split(LAST_LINE).at(-2) ?? '';
  const fields = [...lines.matchAll(/^(\w+)=(.*)$/gm)].map(([, key = '', value = '']) => ({ key, value }));
  const all = (wanted: string): string[] => fields.filter(({ key }) => key === wanted).map(({ value }) => value);
  const command = NOTED_COMMANDS.find((one) => one === all('command')[0]);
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

export class NoteFolder {
  constructor(private readonly path: string) {}

  /** Offers each note to `take`, and removes those that it returns true for. */
  collect(take: (note: Note) => boolean): void {
    const files = pathsIn(this.path).filter((file) => NOTE_NAME.test(basename(file)));
    for (const file of files) {
      const note = readNote(file);
      if (note && take(note)) removeIfPossible(file);
    }
    if (files.length > 0) removeOldFiles(this.path, UNUSED_MS, (file) => !files.includes(file));
  }
}
