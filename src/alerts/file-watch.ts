import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { bestEffort, DENIED, MISSING } from '../system/errors.js';

/** Calls back when a file is made, replaced or written to. It costs nothing while the files stay as they are. */
export class FileWatch {
  readonly #watchers = new Map<string, FSWatcher[]>();

  constructor(private readonly onChange: () => void) {}

  /** Watches these files and no others. False if a folder is missing, or the system has no watch to spare. */
  follow(files: readonly string[]): boolean {
    for (const file of this.#watchers.keys()) if (!files.includes(file)) this.#forget(file);
    for (const file of files) if (!this.#watchers.has(file)) this.#add(file);
    return files.every((file) => this.#watchers.has(file));
  }

  #add(file: string): void {
    const start = (path: string, listener: (event: string, name: string | null) => void): FSWatcher | undefined =>
      bestEffort([...MISSING, ...DENIED, 'ENOSPC', 'EMFILE'], () =>
        watch(path, { persistent: false }, listener).on('error', () => this.#renew(file)),
      );
    const folder = start(dirname(file), (event, name) => {
      if (name !== null && name !== basename(file) && name !== basename(dirname(file))) return;
      if (event === 'rename') this.#renew(file);
      else this.onChange();
    });
    if (!folder) return;
    // On macOS, a folder's watcher hears of a write only when the writer closes the file.
    const itself = start(file, this.onChange);
    this.#watchers.set(file, itself ? [folder, itself] : [folder]);
  }

  /** The file or its folder is another one now, which the next `follow` watches. */
  #renew(file: string): void {
    this.#forget(file);
    this.onChange();
  }

  #forget(file: string): void {
    for (const watcher of this.#watchers.get(file) ?? []) watcher.close();
    this.#watchers.delete(file);
  }
}
