import { opendirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../text/errors.js';
import type { SeenFile } from './disk-types.js';
import { entryAt, seenFile } from './seen-file.js';

const MOST_ENTRIES = 1500;
/** One crowded folder must not use up the whole search. */
const MOST_IN_FOLDER = 500;

export interface SearchedFolder {
  path: string;
  changedAt: number;
  /** When each entry that was read in it last changed. */
  changes: number[];
}

export interface Search {
  files: SeenFile[];
  folders: SearchedFolder[];
  /** False if there was more than a search may read. */
  complete: boolean;
}

/** The first few entries of a folder, and none if the path is not one. */
export function namesIn(path: string, most: number): string[] {
  const folder = attempt(() => opendirSync(path, { bufferSize: 128 }));
  const names: string[] = [];
  while (folder && names.length < most) {
    const entry = attempt(() => folder.readSync());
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
 * The user's own files at and below these paths, within a fixed effort. The folder that changed last is read first. It
 * follows no link, and touches no path that is not `within`.
 */
export function searchFiles(roots: readonly string[], within: (path: string) => boolean): Search {
  const search: Search = { files: [], folders: [], complete: true };
  const waiting: SearchedFolder[] = [];
  const visited = new Set<string>();

  function visit(path: string): Stats | undefined {
    if (visited.has(path) || !within(path)) return undefined;
    visited.add(path);
    const found = entryAt(path);
    if (found?.isDirectory()) waiting.push({ path, changedAt: found.ctimeMs, changes: [] });
    else if (found?.isFile() && isUsers(found)) search.files.push(seenFile(path, found));
    return found && isUsers(found) ? found : undefined;
  }

  for (const root of roots) visit(root);
  while (waiting.length > 0 && visited.size < MOST_ENTRIES) {
    const folder = waiting.reduce((newest, one) => (one.changedAt > newest.changedAt ? one : newest));
    waiting.splice(waiting.indexOf(folder), 1);
    const names = namesIn(folder.path, MOST_IN_FOLDER);
    if (names.length === MOST_IN_FOLDER) search.complete = false;
    folder.changes = names.flatMap((name) => visit(join(folder.path, name))?.ctimeMs ?? []);
    search.folders.push(folder);
  }
  return { ...search, complete: search.complete && waiting.length === 0 };
}
