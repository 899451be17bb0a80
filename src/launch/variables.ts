import { basename, sep } from 'node:path';
import { berthPaths, packagePath } from '../platform/paths.js';
import { findProgram, isExecutable } from '../platform/programs.js';
import { windows } from '../platform/systems.js';

/** Agents write POSIX scripts, so a fish or tcsh user's calls run in bash. */
function realShell({ SHELL = '', PATH }: Record<string, string | undefined>): string {
  // The wrapper is itself run by Git Bash there, and a bash.exe on PATH may be WSL's.
  if (windows) return '/bin/bash';
  if (/^(bash|zsh)$/.test(basename(SHELL)) && isExecutable(SHELL) && !SHELL.startsWith(packagePath())) return SHELL;
  return findProgram('bash') ?? findProgram('bash', PATH) ?? '/bin/sh';
}

/** Berth's own variables. Without a session the wrapper is still there, and only passes its command on. */
export function sessionVariables(
  env: Record<string, string | undefined>,
  id: string | undefined,
): Record<string, string> {
  return {
    // The wrapper finds its folder by the last slash.
    BERTH_SHELL: packagePath('shell', 'berth-shell').replaceAll(sep, '/'),
    BERTH_REAL_SHELL: realShell(env),
    BERTH_NODE: process.execPath,
    ...(id && { BERTH_SESSION: id, BERTH_STATE: berthPaths().state }),
  };
}
