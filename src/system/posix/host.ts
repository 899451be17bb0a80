import { existsSync, realpathSync } from 'node:fs';
import { machine, type } from 'node:os';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { bestEffort, MISSING } from '../errors.js';
import { isExecutable } from '../executable.js';
import type { Host } from '../interface/host.js';
import { shellQuote } from '../printable.js';

const systemPath = '/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin:/run/current-system/sw/bin';

function findOnPath(name: string, searchPath: string): string | undefined {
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
  const isDash = bestEffort(MISSING, () => realpathSync('/bin/sh'))?.endsWith('/dash');
  return isDash && isExecutable('/bin/bash') ? ['/bin/bash', '-p'] : ['/bin/sh'];
}

export const posixHost: Omit<Host, 'machineName' | 'terminalTemporaryDirectory' | 'desktopNotification'> = {
  isElevated: () => false,
  // A directory's mode does that already.
  makePrivate(): void {},
  memoryDirectory: undefined,
  spellingKey: (text) => text,
  readAccountVariables: undefined,
  systemPath,
  findOnPath,
  programSuffix: '',
  runsShellScripts: true,
  launchersKeepArguments: true,
  longestScript: 131_072,
  findPosixShell({ SHELL = '', PATH = '' }): string {
    const isStandIn = existsSync(`${SHELL}.berth`);
    if (/^(bash|zsh)$/.test(basename(SHELL)) && isExecutable(SHELL) && !isStandIn) return SHELL;
    return findOnPath('bash', systemPath) ?? findOnPath('bash', PATH) ?? '/bin/sh';
  },
  helperFolder: () => `${type()}-${machine()}`,
  helperWrapsCalls: true,
  stopHint: (pid) => `kill ${pid}`,
  portHint: (port) => `sudo lsof -i :${port}`,
  howToLeadPath(directory): { step: string; text: string } {
    const quoted = shellQuote(directory);
    const text = process.env.SHELL?.endsWith('fish') ? `set -gx PATH ${quoted} $PATH` : `export PATH=${quoted}:"$PATH"`;
    return { step: "end your shell's rc file with", text };
  },
};
