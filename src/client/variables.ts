import { sep } from 'node:path';
import { installShim, type Shim } from '../system/call-helper.js';
import { findPosixShell } from '../system/host.js';
import { berthPaths, packagePath } from '../system/paths.js';

/** $BERTH_SHELL runs the user's shell, with its arguments, as one call of the current session. */
export const BERTH_SHELL: Shim = {
  path: 'shell/berth-shell',
  fields: { role: 'shell', program_variable: 'BERTH_REAL_SHELL' },
};

/** Berth's own variables. Without a session the wrapper is still there, and only passes its command on. */
export function sessionVariables(
  env: Record<string, string | undefined>,
  id: string | undefined,
): Record<string, string> {
  return {
    // On Windows this is a script, which finds its folder by the last slash.
    BERTH_SHELL: (installShim(BERTH_SHELL) ?? packagePath(BERTH_SHELL.path)).replaceAll(sep, '/'),
    BERTH_REAL_SHELL: findPosixShell(env),
    BERTH_NODE: process.execPath,
    ...(id && { BERTH_SESSION: id, BERTH_STATE: berthPaths().state }),
  };
}
