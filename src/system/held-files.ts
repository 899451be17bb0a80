import { readlinkSync } from 'node:fs';
import { lsof } from './darwin/lsof.js';
import { attempt } from './errors.js';
import { descriptorsOf } from './linux/descriptors.js';

/** The paths of what a process has open. On macOS this starts a program, so ask seldom. Windows gives none. */
export function filesHeldBy(pid: number): string[] {
  if (process.platform === 'darwin') {
    return (lsof('-p', String(pid), '-Fn') ?? []).filter((line) => line.startsWith('n')).map((line) => line.slice(1));
  }
  return descriptorsOf(pid).flatMap((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? []);
}
