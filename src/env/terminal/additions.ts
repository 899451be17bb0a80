// Of all that the shell exports and an old terminal lacks, finds what an edit has added. The rest was removed there.
import { readFile } from 'node:fs/promises';
import type { Answer } from '../answer.js';
import { splitPath } from '../merge/path.js';
import type { Variables } from '../request.js';
import type { Snapshot } from './snapshots.js';

export interface OldTerminal {
  /** What any launch from it has had, as after `source ~/.bashrc`. */
  held: Set<string>;
  /** The file that was edited last. */
  unread: string;
  /** The start-up files as it ran them. */
  snapshotFor(file: string | undefined): Snapshot | undefined;
}

export interface Additions {
  added: Set<string>;
  /** Nothing on record says whether these were added or removed. Those that are not in `added` stay out. */
  doubtful: Set<string>;
}

/** The names of these variables, and the folders of their PATH. */
export function exportsOf(variables: Variables, home: string): string[] {
  return [...Object.keys(variables), ...splitPath(variables.PATH, home)];
}

async function lastLineOf(file: string): Promise<string> {
  const text = await readFile(file, 'utf8').catch(() => '');
  return `${file}:${text.trimEnd().split('\n').length}`;
}

/** A variable that comes back can do harm, and one that stays out is as without Berth. So doubt keeps it out. */
export async function findAdditions(
  terminal: OldTerminal,
  { values, origins }: Answer,
  home: string,
): Promise<Additions> {
  const additions: Additions = { added: new Set(), doubtful: new Set() };
  const lastLine = await lastLineOf(terminal.unread);
  for (const exported of exportsOf(Object.fromEntries(values), home)) {
    const place = origins.get(exported);
    const snapshot = terminal.snapshotFor(place?.replace(/:\d+$/, ''));
    if (terminal.held.has(exported) || snapshot?.has(exported)) continue;
    const isCertain = snapshot !== undefined && (snapshot.asked || place !== undefined);
    // Most edits append a line, as `echo 'export A=1' >>~/.bashrc` does.
    if (isCertain || place === lastLine) additions.added.add(exported);
    if (!isCertain) additions.doubtful.add(exported);
  }
  return additions;
}
