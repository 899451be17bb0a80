import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { attempt } from '../../system/errors.js';
import { MAX_TRACKED_FILES } from '../limits.js';

export function isGlob(path: string): boolean {
  const bracket = path.indexOf('[');
  return /[*?]/.test(path) || (bracket >= 0 && path.lastIndexOf(']') > bracket + 1);
}

/** The directory above the first wildcard. */
export function globRoot(pattern: string): string {
  return isGlob(pattern) ? globRoot(dirname(pattern)) : pattern;
}

/** The pattern for a text without stars, which can match in only one way at any place. */
function sourceOf(piece: string): string {
  return piece
    .replace(/[.+^${}()|\\]/g, '\\$&')
    .replaceAll('[!', '[^')
    .replaceAll('?', '.');
}

/** Each piece between stars takes its first match, for good. Trying the others too would take exponential time. */
function matcher(segment: string): (name: string) => boolean {
  const sources = segment.split(/\*+/).map(sourceOf);
  const anchored = sources.map(
    (source, at) => `${at === 0 ? '^' : ''}${source}${at === sources.length - 1 ? '$' : ''}`,
  );
  const pieces = attempt(() => anchored.map((source) => new RegExp(source, 'gs')));
  return (name) => {
    if (!pieces || (name.startsWith('.') && !segment.startsWith('.'))) return false;
    let reached = 0;
    return pieces.every((piece) => {
      piece.lastIndex = reached;
      const found = piece.test(name);
      reached = piece.lastIndex;
      return found;
    });
  };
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
