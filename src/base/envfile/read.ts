import { readFileSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { BerthError, bestEffort, errorCode, errorMessage, UNREACHABLE } from '../../system/errors.js';
import { statIfPresent } from '../store/files.js';
import { formatSize } from '../text/units.js';

export const MAX_FILE_BYTES: number = 32 * 1024 ** 2;

/** Edits go to a link's target, so that the link stays one. */
export function realFile(path: string): string {
  return bestEffort(UNREACHABLE, () => realpathSync(path)) ?? resolve(path);
}

/** The file's bytes as latin1. */
export function readEnvFile(path: string): string {
  const found = statSync(path);
  if (!found.isFile()) throw new BerthError('not-a-file', `${path} is not a regular file. Name the env file itself.`);
  if (found.size > MAX_FILE_BYTES) {
    const sizes = `${formatSize(found.size)}, over the limit of ${formatSize(MAX_FILE_BYTES)}`;
    throw new BerthError('too-large', `${path} is ${sizes}. Move it away, and fix the hook that writes it.`);
  }
  return readFileSync(path, 'latin1');
}

/** Nothing where `readEnvFile` would fail or refuse. */
export function contentIfReadable(path: string): string | undefined {
  const found = statIfPresent(path);
  if (!found?.isFile() || found.size > MAX_FILE_BYTES) return undefined;
  return bestEffort(UNREACHABLE, () => readFileSync(path, 'latin1'));
}

export function toBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

/** Turns a system error about `path` into one that says what to do. */
export function explainFailure(path: string, error: unknown): BerthError {
  if (error instanceof BerthError) return error;
  if (errorCode(error) === 'ENOENT') return new BerthError('not-found', `${path} does not exist. Check the path.`);
  const next = 'Check that it and its directory are writable and that the disk has room.';
  return new BerthError('unwritable', `cannot update ${path} (${errorMessage(error)}). ${next}`);
}
