import { existsSync, type FSWatcher, realpathSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort, UNREACHABLE } from '../../system/errors.js';
import { globRoot } from './glob.js';
import { pathOf, type Stamps } from './stamps.js';

const DEBOUNCE_MS = 500;
/** Watches are a limited resource of the kernel's, and a missed edit is still caught at the next launch. */
const MAX_DIRECTORIES = 128;

function nearestExisting(directory: string): string {
  return existsSync(directory) || directory === dirname(directory) ? directory : nearestExisting(dirname(directory));
}

/** Directories, not files, since an editor that renames over a file would leave a watch on the old one. */
function directoriesOf(stamps: Stamps): Set<string> {
  const found = new Set<string>();
  for (const dependency of stamps.keys()) {
    const path = pathOf(dependency);
    if (dependency.startsWith('glob:')) found.add(nearestExisting(globRoot(path)));
    if (!dependency.startsWith('stat:')) continue;
    found.add(nearestExisting(dirname(path)));
    bestEffort(UNREACHABLE, () => found.add(dirname(realpathSync(path))));
  }
  return found;
}

/** Calls back when the directories around these files have gone quiet after a change. Returns the way to stop. */
export function watchFiles(stamps: Stamps, changed: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  let firstAt = 0;
  const settle = (): void => {
    timer = undefined;
    changed();
  };
  const noticed = (): void => {
    if (!timer) firstAt = performance.now();
    // A busy neighbour, such as a log in the home directory, must not put the call off for ever.
    else if (performance.now() - firstAt > 4 * DEBOUNCE_MS) return;
    clearTimeout(timer);
    timer = setTimeout(settle, DEBOUNCE_MS).unref();
  };
  const watchers = [...directoriesOf(stamps)]
    .slice(0, MAX_DIRECTORIES)
    .flatMap(
      (directory): FSWatcher | [] =>
        bestEffort([...UNREACHABLE, 'ENOSPC', 'EMFILE'], () => watch(directory, { persistent: false }, noticed)) ?? [],
    );
  for (const watcher of watchers) watcher.on('error', () => {});
  // For an edit between the stamps and the watches.
  noticed();
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}
