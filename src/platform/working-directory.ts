import { readlinkSync } from 'node:fs';
import { attempt } from '../text/errors.js';
import { macos, windows } from './systems.js';

/** Where a process works. Only Linux is asked, and it says nothing of a process that has gone or is another user's. */
export function workingDirectoryOf(pid: number): string | undefined {
  return macos || windows ? undefined : attempt(() => readlinkSync(`/proc/${pid}/cwd`));
}
