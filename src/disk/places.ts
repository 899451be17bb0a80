import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { workingDirectoryOf } from '../platform/working-directory.js';
import { attempt } from '../text/errors.js';
import { asFolder } from './folders.js';
import type { Tally } from './tally.js';
import type { Writer } from './writers.js';

const MOST_PROCESSES = 8;
const MOST_WORDS = 40;
const MOST_FOLDERS = 8;
/** What ends a path in a command: a space, a quote, an operator, a variable or a pattern. */
const BETWEEN_WORDS = /[\s"'`<>|&;=$*(){}]+/;

/** Where a writer's closed files are likely to be. */
export interface Places {
  /** Where to search: the paths in its commands, where it works, and where it has written before. */
  roots: string[];
  /** Whether its commands name this path, or its start, as `out/part-` in `out/part-$n` does. */
  isNamed(path: string): boolean;
}

function realPathOf(path: string): string | undefined {
  return attempt(() => realpathSync.native(path));
}

export function placesOf({ processes, session }: Writer, tally: Tally, within: (path: string) => boolean): Places {
  const sample = new Set([...processes.slice(0, MOST_PROCESSES), ...processes.slice(-MOST_PROCESSES)]);
  const [folders, named] = [new Set<string>(), new Set<string>()];
  for (const { pid, argv } of sample) {
    const cwd = workingDirectoryOf(pid) ?? session.record.cwd;
    folders.add(cwd);
    const words = argv.slice(1).flatMap((argument) => argument.split(BETWEEN_WORDS));
    for (const word of words.filter((one) => one.length > 2).slice(0, MOST_WORDS)) named.add(resolve(cwd, word));
  }
  // Many commands name the folder that they work in, and that says nothing about what they write.
  const starts = [...named].filter((path) => ![...folders].some((cwd) => asFolder(cwd).startsWith(path)));
  const earlier = [...tally.credits.values()].slice(-MOST_FOLDERS).map(({ file }) => dirname(file.path));
  const roots = [...folders, ...starts, ...earlier, ...(tally.crowd ? [tally.crowd.folder] : [])]
    .filter(within)
    .flatMap((place) => realPathOf(place) ?? realPathOf(dirname(place)) ?? []);
  return {
    roots: roots.filter((place) => dirname(place) !== place),
    isNamed: (path): boolean => starts.some((start) => path.startsWith(start)),
  };
}
