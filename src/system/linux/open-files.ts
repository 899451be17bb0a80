// What processes have open, from /proc/PID/fd. Any failure but that of a process that has gone or is hidden is thrown.
import { constants, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { catching } from '../errors.js';
import { stat, UNREADABLE } from './proc.js';

export function descriptorsOf(pid: number): number[] {
  return catching(UNREADABLE, () => readdirSync(`/proc/${pid}/fd`).map(Number)) ?? [];
}

/** The kernel hides the descriptors of a program that is setuid, setgid or setcap, or that has asked not to be dumped. */
export function hidesDescriptors(pid: number): boolean {
  // A process that is exiting hides them too, and has given up its memory by then.
  return !catching(UNREADABLE, () => readdirSync(`/proc/${pid}/fd`)) && !!stat(pid)?.rss;
}

/** A path, or words such as `socket:[123]`. It is empty if the descriptor is closed. */
export function targetOf(pid: number, fd: number): string {
  return catching([...UNREADABLE, 'ENAMETOOLONG'], () => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '';
}

export function channelAt(pid: number, fd: number): { kind: 'pipe' | 'socket'; inode: number } | undefined {
  const [, kind, inode] = /^(pipe|socket):\[(\d+)\]$/.exec(targetOf(pid, fd)) ?? [];
  return kind === 'pipe' || kind === 'socket' ? { kind, inode: Number(inode) } : undefined;
}

/** The link's own permissions say how the descriptor was opened. */
export function isOpenForWriting(pid: number, fd: number): boolean {
  return !!catching(UNREADABLE, () => lstatSync(`/proc/${pid}/fd/${fd}`).mode & constants.S_IWUSR);
}
