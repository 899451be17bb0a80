import { statfsSync } from 'node:fs';
import { sep } from 'node:path';
import type { DiskSource, Mount } from './disk-types.js';
import { attempt } from './errors.js';
import { linuxDisks } from './linux/disks.js';
import { macos, windows } from './systems.js';

export const disks: DiskSource = (macos ?? windows)?.disks ?? linuxDisks;

/** In bytes. `free` leaves out what is reserved for the administrator. */
export interface Space {
  total: number;
  free: number;
}

/** Nothing for a file system that can't be asked, or that has no size. */
export function spaceAt(path: string): Space | undefined {
  const found = attempt(() => statfsSync(path));
  return found?.blocks ? { total: found.blocks * found.bsize, free: found.bavail * found.bsize } : undefined;
}

/** It goes by the text alone, so that a path on a dead network share is never touched. */
export function mountOf(path: string, mounts: readonly Mount[]): Mount | undefined {
  const folder = (windows ? path.toUpperCase() : path) + sep;
  let innermost: Mount | undefined;
  for (const mount of mounts) {
    if (folder.startsWith(mount.path) && mount.path.length >= (innermost?.path.length ?? 0)) innermost = mount;
  }
  return innermost;
}
