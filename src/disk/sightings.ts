import { dirname } from 'node:path';
import type { SeenFile } from '../platform/disk-types.js';
import { fileAt } from '../platform/seen-file.js';
import { asFolder, commonFolder } from './folders.js';

const MOST_KEPT = 32;

/** The files that one writer was last caught with open. They tell it from others who write as much at the same time. */
export class Sightings {
  /** The paths, by the file's id. */
  readonly #files = new Map<string, string>();

  note(open: Iterable<SeenFile>): void {
    for (const { id, path } of open) this.#files.set(id, path);
    for (const id of [...this.#files.keys()].slice(0, -MOST_KEPT)) this.#files.delete(id);
  }

  /**
   * Returns a test for whether a path is this writer's ground: a file that it has closed again, or the folder that
   * holds two or more such files. A temporary file, which is gone by now, shows nothing.
   */
  ground(stillOpen: ReadonlyMap<string, SeenFile>): (path: string) => boolean {
    const closed = [...this.#files].filter(([id, path]) => !stillOpen.has(id) && fileAt(path)?.id === id);
    const paths = closed.map(([, path]) => path);
    const folder = paths.length > 1 ? asFolder(commonFolder(paths.map((path) => dirname(path)))) : undefined;
    return (path): boolean => paths.includes(path) || (folder !== undefined && asFolder(path).startsWith(folder));
  }
}
