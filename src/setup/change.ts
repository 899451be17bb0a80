import { sep } from 'node:path';
import type { Entry, SetupContext } from './description.js';
import { Unusable } from './json-text.js';
import { assertWritable, type Encoding, readUserFile } from './user-files.js';

/** An absent side means that the file does not exist. */
export interface Change {
  file: string;
  kind: 'settings' | 'installed' | 'rc';
  before?: string;
  after?: string;
  /** The program that `after` stands for. */
  copyOf?: string;
  mode?: number;
  /** What Berth has or had in a settings file. */
  entries?: Entry[];
}

export interface Obstacle {
  file: string;
  /** Completes "FILE …". */
  reason: string;
  /** What to add by hand, or on undo to take out. */
  snippet: string;
}

export interface Changes {
  /** In an order that is safe to stop at any point: no setting ever names a file that is missing. */
  changes: Change[];
  obstacles: Obstacle[];
}

/** A shell reads its rc file as bytes, and an old one may be in any encoding. Latin-1 passes every byte through. */
export function encodingOf(kind: Change['kind']): Encoding {
  return kind === 'rc' ? 'latin1' : 'utf8';
}

/** A change as the user is told of it. */
export interface ListedChange {
  file: string;
  action: 'create' | 'edit' | 'remove';
  /** It is a settings or rc file, and goes because setup made it and nothing else is in it. */
  emptied?: true;
  diff?: string[];
}

export function listedChange({ file, kind, before, after }: Change): ListedChange {
  if (after !== undefined) return { file, action: before === undefined ? 'create' : 'edit' };
  return kind === 'installed' ? { file, action: 'remove' } : { file, action: 'remove', emptied: true };
}

export function isOwn(file: string, content: string, { directory }: SetupContext): boolean {
  return file.startsWith(directory + sep) || content.includes('berth setup');
}

type Decide = (before: string | undefined) => Omit<Change, 'file' | 'kind' | 'before'> | undefined;

/** Adds the change that `decide` asks for, or else the reason why the file has to be left alone. */
export function consider(plan: Changes, kind: Change['kind'], file: string, snippet: string, decide: Decide): void {
  try {
    const before = readUserFile(file, encodingOf(kind));
    const change = decide(before);
    if (!change) return;
    assertWritable(file);
    plan.changes.push({ file, kind, before, ...change });
  } catch (error) {
    // JSON that is nested thousands deep overflows the parser's stack.
    if (!(error instanceof Unusable || error instanceof RangeError)) throw error;
    plan.obstacles.push({ file, reason: error instanceof Unusable ? error.message : 'is nested too deeply', snippet });
  }
}
