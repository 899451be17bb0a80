import { sep } from 'node:path';
import type { Mount } from './disk-types.js';
import { host } from './host.js';

/** It goes by the text alone, so that a path on a dead network share is never touched. */
export function mountOf(path: string, mounts: readonly Mount[]): Mount | undefined {
  const folder = host.spellingKey(path) + sep;
  let innermost: Mount | undefined;
  for (const mount of mounts) {
    if (folder.startsWith(mount.path) && mount.path.length >= (innermost?.path.length ?? 0)) innermost = mount;
  }
  return innermost;
}
