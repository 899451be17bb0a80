import { readlinkSync } from 'node:fs';
import { cString } from './darwin/kernel.js';
import { attempt } from './errors.js';
import { libc } from './native.js';
import { processes } from './processes.js';
import { macos, windows } from './systems.js';

const pidPath = libc('int proc_pidpath(int pid, void *buffer, uint32_t size)');
const PROC_PIDPATHINFO_MAXSIZE = 4096;

function askMacos(pid: number): string | undefined {
  const path = Buffer.alloc(PROC_PIDPATHINFO_MAXSIZE);
  return pidPath(pid, path, path.length) > 0 ? cString(path) : undefined;
}

/** The file that a process runs, with links resolved. On Windows it is the first word of the command line. */
export function programPathOf(pid: number): string | undefined {
  if (windows) return processes.argv(pid)[0];
  return attempt(() => (macos ? askMacos(pid) : readlinkSync(`/proc/${pid}/exe`)));
}
