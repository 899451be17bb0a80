import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { attempt } from './errors.js';
import { windows } from './systems.js';

/** Where the system's own programs are, whatever the user's PATH says. */
export const SYSTEM_PATH: string =
  windows?.systemDirectory() ?? '/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin:/run/current-system/sw/bin';

/** Whether a program can be a shell script, as Berth's shims, prefix and launchers are elsewhere. */
export const HAS_SH: boolean = !windows;

export function isExecutable(path: string): boolean {
  return !!attempt(() => {
    // A search of PATH mostly finds nothing, and an exception costs more than the look does.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  });
}

/** Relative entries are passed over, as they would mean something else in another directory. */
export function findProgram(name: string, searchPath: string = SYSTEM_PATH): string | undefined {
  if (windows) return windows.findCommand(name, searchPath);
  return searchPath
    .split(delimiter)
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, name))
    .find(isExecutable);
}

/**
 * The sh for a script that ends by becoming somebody else's program. dash would drop exported functions, and variables
 * whose names it could not use itself. With -p, bash passes them on and reads no start-up file.
 */
export function transparentShell(): string[] {
  const isDash = attempt(() => realpathSync('/bin/sh'))?.endsWith('/dash');
  return isDash && isExecutable('/bin/bash') ? ['/bin/bash', '-p'] : ['/bin/sh'];
}
