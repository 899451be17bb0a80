import { sep } from 'node:path';
import type { DiskSource, Mount } from './disk-types.js';
import { host } from './host.js';
import { known } from './reading.js';
import { system } from './source.js';

export { spaceAt } from './disk-space.js';
export type { Space } from './disk-types.js';
export const disks: DiskSource = { ...system.disks, mounts: () => known(system.disks.mounts()) ?? [] };

/** It goes by the text alone, so that a path on a dead network share is never touched. */
export function mountOf(path: string, mounts: readonly Mount[]): Mount | undefined {
  const folder = host.spellingKey(path) + sep;
  let innermost: Mount | undefined;
  for (const mount of mounts) {
    if (folder.startsWith(mount.path) && mount.path.length >= (innermost?.path.length ?? 0)) innermost = mount;
  }
  return innermost;
}
