import type { Host } from './interface/host.js';
import { linuxHost } from './linux/host.js';
import { partOfSystem } from './other-system.js';

export const host: Host = partOfSystem('host', linuxHost);

export { transparentShell } from './posix/host.js';

export const { systemPath, programSuffix, longestScript, runsShellScripts, launchersKeepArguments, helperWrapsCalls } =
  host;
export const { memoryDirectory, readAccountVariables, terminalTemporaryDirectory, findPosixShell } = host;
export const { stopHint, portHint, howToLeadPath } = host;

export function findProgram(name: string, searchPath: string = host.systemPath): string | undefined {
  return host.findOnPath(name, searchPath);
}
