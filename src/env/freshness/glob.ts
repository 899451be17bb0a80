import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { attempt } from '../../text/errors.js';
import { MAX_TRACKED_FILES } from '../limits.js';

export function isGlob(path: string): boolean {
  return /[*?]|\[.+\]/.test(path);
}

/** The directory above the first wildcard. */
export function globRoot(pattern: string): string {
  return isGlob(pattern) ? globRoot(dirname(pattern)) : pattern;
}

function matcher(segment: string): RegExp | undefined {
  const source = segment
    .replace(/[.+^${}()|\\]/g, '\\$&')
    .replaceAll('[!', '[^')
    .replaceAll('?', '.')
    .replace(/\*+/g, '.*');
  return attempt(() => new RegExp(`^${segment.startsWith('.') ? '' : '(?!\\.)'}${source}$`, 's'));
}

async function walk(directory: string, [segment, ...rest]: string[], budget: { left: number }): Promise<string[]> {
  if (segment === undefined) return [directory];
  if (!isGlob(segment) && rest.length) return walk(join(directory, segment), rest, budget);
  if (budget.left-- <= 0) return [];
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
  const pattern = matcher(segment);
  const found = segment === '**' ? await walk(directory, rest, budget) : [];
  for (const entry of entries) {
    const path = join(directory, entry.name);
    if (segment === '**') {
      if (entry.isDirectory() && !entry.name.startsWith('.'))
        found.push(...(await walk(path, [segment, ...rest], budget)));
    }
    // A directory may really have brackets in its name.
    else if (entry.name === segment || pattern?.test(entry.name)) found.push(...(await walk(path, rest, budget)));
  }
  return found;
}

/** The sorted matches of an absolute pattern with `*`, `?`, `[…]` and `**`. */
export async function expandGlob(pattern: string): Promise<string[]> {
  return (await walk('/', pattern.split('/').filter(Boolean), { left: MAX_TRACKED_FILES })).sort();
}
