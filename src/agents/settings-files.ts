import { statSync } from 'node:fs';
import { attempt } from '../system/errors.js';
import { readText } from '../system/files.js';

const LARGEST_BYTES = 4 * 1024 * 1024;

/** The supervisor reads these, and a cloned repository could put a link to a device or a pipe in the place of one. */
export function readSettings(file: string): string | undefined {
  const found = attempt(() => statSync(file, { throwIfNoEntry: false }));
  return found?.isFile() && found.size <= LARGEST_BYTES ? readText(file) : undefined;
}
