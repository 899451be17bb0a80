import { constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { mayAccess, statIfPresent } from '../base/store/files.js';
import { bestEffort, errorCode, UNREACHABLE } from '../system/errors.js';
import { ensureDirectory, replaceFile } from '../system/files.js';
import { shortHash } from '../system/hash.js';
import { entryAt } from '../system/seen-file.js';
import type { Json } from './description.js';
import { jsonOf } from './entries.js';
import { JsonText, Unusable } from './json-text.js';
import { overwriteFile } from './overwrite.js';

export type Encoding = 'utf8' | 'latin1';

export const READ_ONLY = 'is read-only';
const MAX_BYTES = 4 * 1024 ** 2;

/** How ELF and Mach-O files start, and Windows programs as lld and GNU ld write them. */
const PROGRAM_MAGIC = ['7f454c46', 'cffaedfe', '4d5a7800', '4d5a9000'];

/** Undefined when there is no such file. A program, such as the call helper, is given as a line with its hash. */
export function readUserFile(file: string, encoding: Encoding = 'utf8'): string | undefined {
  if (!entryAt(file)) return undefined;
  const found = statIfPresent(file);
  if (!found) throw new Unusable('is a link to a file that does not exist');
  if (!found.isFile()) throw new Unusable('is not a regular file');
  if (found.size > MAX_BYTES) throw new Unusable('is larger than 4 MiB');
  const bytes = bestEffort(UNREACHABLE, () => readFileSync(file));
  if (!bytes) throw new Unusable("can't be read");
  if (PROGRAM_MAGIC.includes(bytes.toString('hex', 0, 4))) return `program ${shortHash(bytes.toString('latin1'))}`;
  const text = bytes.toString(encoding);
  if (!Buffer.from(text, encoding).equals(bytes) || text.includes('\0')) throw new Unusable('is not UTF-8 text');
  return text;
}

/** Nothing if the work meets a file that setup must leave alone, or JSON that overflows the parser's stack. */
export function unlessUnusable<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unusable || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** A value in a settings file, or undefined if it or the file is missing or broken. */
export function readSetting(file: string, at: string[]): Json | undefined {
  const node = unlessUnusable(() => new JsonText(readUserFile(file) ?? '').find(at));
  return node && jsonOf(node);
}

export function missingDirectories(file: string): string[] {
  const parent = dirname(file);
  return parent === file || existsSync(parent) ? [] : [parent, ...missingDirectories(parent)];
}

/** A rename could replace a read-only file, but its owner has said that it should stay as it is. */
export function assertWritable(file: string): void {
  if (existsSync(file)) {
    if (!mayAccess(file, constants.W_OK)) throw new Unusable(READ_ONLY);
    return;
  }
  const parent = dirname(missingDirectories(file).at(-1) ?? file);
  if (!statSync(parent).isDirectory()) throw new Unusable(`can't be made, because ${parent} is not a directory`);
  if (!mayAccess(parent, constants.W_OK)) throw new Unusable(`can't be made, because ${parent} ${READ_ONLY}`);
}

/** Keeps the file's mode, owner and links. */
export function writeUserFile(file: string, text: string | Buffer, mode?: number): void {
  const found = statIfPresent(file);
  const path = found ? realpathSync(file) : file;
  ensureDirectory(dirname(path));
  if (!found || (found.nlink === 1 && found.uid === (process.getuid?.() ?? found.uid))) {
    try {
      replaceFile(path, text, mode ?? (found ? found.mode & 0o777 : 0o600));
      return;
    } catch (error) {
      // A file that is mounted on its own, or lies in a read-only directory, can only be written in place.
      if (!found || !['EBUSY', 'EACCES', 'EROFS', 'EXDEV'].includes(errorCode(error) ?? '')) throw error;
    }
  }
  overwriteFile(path, text);
}
