import { readlinkSync } from 'node:fs';
import { cString } from './darwin/kernel.js';
import { attempt } from './errors.js';
import { libc } from './native.js';
import { macos, windows } from './systems.js';

const pidInfo = libc('int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)');
const PROC_PIDVNODEPATHINFO = 9;
/** `struct proc_vnodepathinfo`, whose first half describes the working directory. */
const VNODE_PATHS = { size: 2352, path: 152 } as const;

function askMacos(pid: number): string | undefined {
  const paths = Buffer.alloc(VNODE_PATHS.size);
  if (pidInfo(pid, PROC_PIDVNODEPATHINFO, 0, paths, paths.length) <= 0) return undefined;
  return cString(paths, VNODE_PATHS.path) || undefined;
}

/** Where a process works. Nothing on Windows, or for a process that has gone or is another user's. */
export function workingDirectoryOf(pid: number): string | undefined {
  if (windows) return undefined;
  return attempt(() => (macos ? askMacos(pid) : readlinkSync(`/proc/${pid}/cwd`)));
}
