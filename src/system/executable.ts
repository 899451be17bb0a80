import { accessSync, constants, statSync } from 'node:fs';
import { bestEffort, UNREACHABLE } from './errors.js';

export function isExecutable(path: string): boolean {
  return !!bestEffort(UNREACHABLE, () => {
    // A search of PATH mostly finds nothing, and an exception costs more than the look does.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  });
}
