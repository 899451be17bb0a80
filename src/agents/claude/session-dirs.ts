import { accessSync, chmodSync, constants, lstatSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { mayAccess, statIfPresent, UNWRITABLE } from '../../base/store/files.js';
import { BerthError, bestEffort, errorMessage } from '../../system/errors.js';
import { rename } from '../../system/files.js';
import { shellQuote } from '../../system/printable.js';
import { entryAt } from '../../system/seen-file.js';

export type DirectoryFault = 'read-only' | 'not-a-directory';

/** What keeps Claude Code from using a directory. One that is missing is fine, since Claude Code makes it. */
export function faultOf(path: string): DirectoryFault | undefined {
  const entry = entryAt(path);
  if (!entry) return undefined;
  if (!entry.isDirectory()) return statIfPresent(path)?.isDirectory() ? undefined : 'not-a-directory';
  // Windows shows its read-only attribute as a missing write bit, and has no others worth asking about.
  const usable = entry.mode & 0o200 && mayAccess(path, constants.R_OK | constants.W_OK | constants.X_OK);
  return usable ? undefined : 'read-only';
}

/** Makes `session-env/ID` usable, and returns a sentence for each thing that it did. No file's content is lost. */
export function repairSessionDirectory(directory: string): string[] {
  const root = dirname(directory);
  try {
    const repairs = [...repair(root), ...repair(directory)];
    if (!entryAt(directory)) mkdirSync(directory, { recursive: true });
    accessSync(directory, constants.W_OK);
    return repairs;
  } catch (error) {
    const config = dirname(root);
    const culprit = [config, root].find((path) => faultOf(path)) ?? directory;
    throw new BerthError(
      'unwritable',
      `Claude Code can't write in ${culprit} (${errorMessage(error)}), so its Bash calls may fail or lose variables. ` +
        `Run chmod u+rwx ${shellQuote(culprit)}, or set CLAUDE_CONFIG_DIR to a writable directory.`,
    );
  }
}

function repair(path: string): string[] {
  const fault = faultOf(path);
  if (!fault) return [];
  if (fault === 'not-a-directory') {
    const aside = `${path}.not-a-directory.${Date.now()}`;
    rename(path, aside);
    return [`${path} was not a directory, and was moved to ${aside}`];
  }
  chmodSync(path, (lstatSync(path).mode & 0o7777) | 0o700);
  // A new directory is also free of whatever else the sync tool put on the old one.
  if (readdirSync(path).length === 0) bestEffort([...UNWRITABLE, 'ENOTEMPTY', 'EBUSY'], () => rmdirSync(path));
  return [`${path} was read-only, and is writable again`];
}
