import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { bestEffort } from './errors.js';

/** From the user database, so that a changed HOME finds the same supervisor. A container may have no entry. */
export function accountHome(): string {
  return bestEffort(['ERR_SYSTEM_ERROR'], () => userInfo().homedir) || homedir();
}

/** Berth's own folder, by a path that may be relative or lead through links. */
export function unresolvedRoot(berthHome: string | undefined): string {
  return berthHome || join(accountHome(), '.local', 'state', 'berth');
}

export function compiledCodeFolder(root: string): string {
  return join(root, 'compiled');
}
