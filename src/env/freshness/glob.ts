import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { MAX_TRACKED_FILES } from '../limits.js';

export function isGlob(path: string): boolean {
  const bracket = path.indexOf('[');
  return /[*?]/.test(path) || (bracket >= 0 && path.lastIndexOf(']') > bracket + 1);
}

/** The directory above the first wildcard. */
export function globRoot(pattern: string): string {
  return isGlob(pattern) ? globRoot(dirname(pattern)) : pattern;
}

/** A POSIX shell's wildcards, and none of the library's others. */
const SYNTAX = { posix: true, nobrace: true, noextglob: true, nonegate: true };
/** Each star multiplies the time that a match can take by the length of the name. */
const MOST_STARS = 3;
const LONGEST_NAME = 255;

/** A segment that is past a limit matches every name. Tracking too many files costs only their `stat`. */
function matcher(segment: string): (name: string) => boolean {
  const isTame = segment.length <= LONGEST_NAME && segment.split(/\*+/).length - 1 <= MOST_STARS;
  return picomatch(isTame ? segment.replace(/[()"]/g, '\\$&') : '*', SYNTAX);
}

async function walk(directory: string, [segment, ...rest]: string[], budget: { left: number }): Promise<string[]> {
  if (segment === undefined) return [directory];
  if (!isGlob(segment) && rest.length) return walk(join(directory, segment), rest, budget);
  if (budget.left-- <= 0) return [];
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
  const matches = matcher(segment);
  const found = segment === '**' ? await walk(directory, rest, budget) : [];
  for (const entry of entries) {
    const path = join(directory, entry.name);
    if (segment === '**') {
      if (entry.isDirectory() && !entry.name.startsWith('.'))
        found.push(...(await walk(path, [segment, ...rest], budget)));
    }
    // A directory may really have brackets in its name.
    else if (entry.name === segment || matches(entry.name)) found.push(...(await walk(path, rest, budget)));
  }
  return found;
}

/** The sorted matches of an absolute pattern with `*`, `?`, `[…]` and `**`. */
export async function expandGlob(pattern: string): Promise<string[]> {
  return (await walk('/', pattern.split('/').filter(Boolean), { left: MAX_TRACKED_FILES })).sort();
}
