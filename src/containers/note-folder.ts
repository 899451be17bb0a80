import { type FSWatcher, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { removeOldFiles } from '../base/log/output-files.js';
import { bestEffort, DENIED, DISK_FULL, MISSING } from '../system/errors.js';
import { ensureDirectory, listIfPresent } from '../system/files.js';
import { helperWrapsCalls } from '../system/host.js';
import { isNoteName, type Note, readNote } from './note.js';

/** A note that nothing could make use of for this long is removed. */
const UNUSED_MS = 7 * 24 * 3600_000;
/** The last is what inotify says when the user has no instance left. */
const REFUSALS = [...MISSING, ...DENIED, ...DISK_FULL, 'EMFILE'] as const;

/** Where the stand-ins leave their notes. */
export interface Notes {
  /** Calls `onNote` whenever there may be a new one. Call it again after the state directory has been deleted. */
  watch(onNote: () => void): void;
  /** Offers each note to `take`, and removes those that it returns true for. */
  collect(take: (note: Note) => boolean): void;
}

export class NoteFolder implements Notes {
  #watcher: FSWatcher | undefined;

  constructor(private readonly path: string) {}

  watch(onNote: () => void): void {
    // Windows has no stand-ins.
    if (!helperWrapsCalls) return;
    this.#watcher?.close();
    this.#watcher = bestEffort(REFUSALS, () => {
      // The stand-ins do not make the folder.
      ensureDirectory(this.path);
      return watch(this.path, { persistent: false }, (_, name) => (name === null || isNoteName(name)) && onNote());
    })?.on('error', () => {});
  }

  collect(take: (note: Note) => boolean): void {
    const files = listIfPresent(this.path)
      .filter(isNoteName)
      .map((name) => join(this.path, name));
    for (const file of files) {
      const note = readNote(file);
      if (note && take(note)) bestEffort(REFUSALS, () => rmSync(file));
    }
    if (files.length > 0) removeOldFiles(this.path, UNUSED_MS, (file) => !files.includes(file));
  }
}
