import { existsSync, type FSWatcher, realpathSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort, UNREACHABLE } from '../../system/errors.js';
import { globRoot } from './glob.js';
import { pathOf, type Stamps } from './stamps.js';

/** An editor saves a file in several steps. */
const DELAY_MS = 500;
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

/** Calls back soon after a change in the directories around these files. Returns the way to stop. */
export function watchFiles(stamps: Stamps, changed: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const settle = (): void => {
    timer = undefined;
    changed();
  };
  const noticed = (): void => {
    timer ??= setTimeout(settle, DELAY_MS).unref();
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
