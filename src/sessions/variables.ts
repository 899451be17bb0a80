import { sep } from 'node:path';
import { integrationPath } from '../platform/call-helper.js';
import { berthPaths } from '../platform/paths.js';
import { findPosixShell } from '../platform/user-commands.js';

/** Berth's own variables. Without a session the wrapper is still there, and only passes its command on. */
export function sessionVariables(
  env: Record<string, string | undefined>,
  id: string | undefined,
): Record<string, string> {
  return {
    // On Windows this is a script, which finds its folder by the last slash.
    BERTH_SHELL: integrationPath('shell', 'berth-shell').replaceAll(sep, '/'),
    BERTH_REAL_SHELL: findPosixShell(env),
    BERTH_NODE: process.execPath,
    ...(id && { BERTH_SESSION: id, BERTH_STATE: berthPaths().state }),
  };
}
