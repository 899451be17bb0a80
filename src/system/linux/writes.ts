// Whether a process writes files. The kernel counts writes to a disk, and all writes, but not those to files as such.
import { statSync } from 'node:fs';
import type { Written } from '../disk-types.js';
import { bestEffort, UNREACHABLE } from '../errors.js';
import { namesIn } from '../file-search.js';
import type { Writes } from '../types.js';
import { descriptorsOf, isOpenForWriting } from './open-files.js';
import { argv, text } from './proc.js';

const MOST_ENTRIES = 200;
const MOST_NAMED_PATHS = 8;
const ABSOLUTE_PATH = /(?<![\w.])\/[\w./@+-]+/g;

function entriesOf(path: string): string[] {
  return namesIn(path, MOST_ENTRIES).map((name) => `${path}/${name}`);
}

/** A script closes a file after each write, so Berth also looks where it works and at the paths in its arguments. */
function changedFileSince(pid: number, time: number): boolean {
  const hasChanged = (path: string): boolean => {
    const found = bestEffort(UNREACHABLE, () => statSync(path));
    return !!found?.isFile() && found.mtimeMs >= time;
  };
  if (descriptorsOf(pid).some((fd) => isOpenForWriting(pid, fd) && hasChanged(`/proc/${pid}/fd/${fd}`))) return true;
  const named = argv(pid).slice(1).join(' ').match(ABSOLUTE_PATH) ?? [];
  // What lies in these two is made up at each look, and so always seems new.
  const places = named.filter((path) => !/^\/(proc|sys)\b/.test(path)).slice(0, MOST_NAMED_PATHS);
  return [`/proc/${pid}/cwd`, ...places].some((path) => hasChanged(path) || entriesOf(path).some(hasChanged));
}

/** The counters take in the children that the process has waited for. */
export function written(pid: number): (Written & { toDisk: number }) | undefined {
  const counts = /^wchar: (\d+).*^syscw: (\d+).*^write_bytes: (\d+)/ms.exec(text(`/proc/${pid}/io`));
  if (!counts) return undefined;
  return { toAnything: Number(counts[1]), operations: Number(counts[2]), toDisk: Number(counts[3]) };
}

export function writes(pid: number): Writes | undefined {
  const counts = written(pid);
  if (!counts) return undefined;
  return {
    toDisk: counts.toDisk,
    toAnything: counts.toAnything,
    awaitsDisk: (): boolean => /\) D [^)]*$/.test(text(`/proc/${pid}/stat`)),
    changedFileSince: (time): boolean => changedFileSince(pid, time),
  };
}
