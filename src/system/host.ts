import type { Host } from './interface/host.js';
import { linuxHost } from './linux/host.js';
import { otherSystem } from './other-system.js';

export const host: Host = otherSystem?.host ?? linuxHost;

export { transparentShell } from './posix/host.js';

export function findProgram(name: string, searchPath: string = host.systemPath): string | undefined {
  return host.findOnPath(name, searchPath);
}
