import { opendirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { SeenFile } from './disk-types.js';
import { bestEffort, UNREACHABLE } from './errors.js';
import { entryAt, seenFile } from './seen-file.js';

const MOST_ENTRIES = 1500;
/** One crowded folder must not use up the whole search. */
const MOST_IN_FOLDER = 500;

export interface Search {
  files: SeenFile[];
  /** False if there was more than a search may read. */
  complete: boolean;
}

/** The first few entries of a folder, and none if the path is not one. */
export function namesIn(path: string, most: number): string[] {
  const folder = bestEffort(UNREACHABLE, () => opendirSync(path, { bufferSize: 128 }));
  const names: string[] = [];
  while (folder && names.length < most) {
    const entry = bestEffort(UNREACHABLE, () => folder.readSync());
    if (!entry) break;
    names.push(entry.name);
  }
  folder?.closeSync();
  return names;
}

function isUsers({ uid }: Stats): boolean {
  return uid === (process.getuid?.() ?? uid);
}

/**
 * The user's own files at and below this path, within a fixed effort. The folder that changed last is read first. It
 * follows no link, and touches no path that is not `within`.
 */
export function searchFiles(root: string, within: (path: string) => boolean): Search {
  const search: Search = { files: [], complete: true };
  const waiting: { path: string; changedAt: number }[] = [];
  let visited = 0;

  function visit(path: string): void {
    const found = within(path) ? entryAt(path) : undefined;
    visited++;
    if (found?.isDirectory()) waiting.push({ path, changedAt: found.ctimeMs });
    else if (found?.isFile() && isUsers(found)) search.files.push(seenFile(path, found));
  }

  visit(root);
  while (waiting.length > 0 && visited < MOST_ENTRIES) {
    const folder = waiting.reduce((newest, one) => (one.changedAt > newest.changedAt ? one : newest));
    waiting.splice(waiting.indexOf(folder), 1);
    const names = namesIn(folder.path, MOST_IN_FOLDER);
    if (names.length === MOST_IN_FOLDER) search.complete = false;
    for (const name of names) visit(join(folder.path, name));
  }
  return { ...search, complete: search.complete && waiting.length === 0 };
}
