import { type FSWatcher, statSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { bestEffort, DENIED, MISSING } from '../../../system/errors.js';

/** A directory such as /tmp can be too busy to be worth listening to. Polling still covers it. */
const STRANGERS_ENDURED = 1000;

/** Tells when any of a changing set of paths is made, written or deleted. */
export class PathWatch {
  readonly #watchers = new Map<string, FSWatcher | undefined>();

  constructor(private readonly onChange: () => void) {}

  /** A path whose directory does not exist is passed over. True if a watch began, and so may have missed a change. */
  follow(paths: readonly string[]): boolean {
    const wanted = new Map<string, string>();
    for (const path of paths) {
      const found = bestEffort([...MISSING, ...DENIED], () => statSync(dirname(path)));
      // A directory that is made again needs a new watch, and may have its old inode number.
      if (found) wanted.set(`${found.ino}:${found.birthtimeMs}:${path}`, path);
    }
    for (const [key, watcher] of this.#watchers) {
      if (wanted.has(key)) continue;
      watcher?.close();
      this.#watchers.delete(key);
    }
    const added = [...wanted].filter(([key]) => !this.#watchers.has(key));
    for (const [key, path] of added) this.#watchers.set(key, this.#watch(path));
    return added.length > 0;
  }

  #watch(path: string): FSWatcher | undefined {
    let strangers = 0;
    let since = Date.now();
    // The last two say that the user has no inotify instance or watch left.
    const watcher = bestEffort([...MISSING, ...DENIED, 'EMFILE', 'ENOSPC'], () =>
      watch(dirname(path), { persistent: false }, (_, name) => {
        if (name === basename(path)) return this.onChange();
        if (Date.now() - since > 10_000) [strangers, since] = [0, Date.now()];
        if (++strangers > STRANGERS_ENDURED) watcher?.close();
      }),
    );
    return watcher?.on('error', () => watcher.close());
  }
}
