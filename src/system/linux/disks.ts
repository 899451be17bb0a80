import { statSync } from 'node:fs';
import { spaceAt } from '../disk-space.js';
import type { Mount, SeenFile } from '../disk-types.js';
import { bestEffort } from '../errors.js';
import { readText } from '../files.js';
import type { DiskSource } from '../interface/disks.js';
import { type Reading, UNKNOWN } from '../reading.js';
import { fileAt, seenFile } from '../seen-file.js';
import { descriptorsOf, isOpenForWriting, targetOf } from './open-files.js';
import { bytesIn, text, UNREADABLE } from './proc.js';
import { written } from './writes.js';

const LOCAL_TYPES = /^(ext[234]|xfs|btrfs|bcachefs|zfs|f2fs|jfs|nilfs2|overlay|ecryptfs|vfat|exfat|ntfs3?|tmpfs)$/;
/** What the kernel adds to the path of an open file that has lost its name. */
const DELETED = ' (deleted)';

export function parseMounts(mountinfo: string): Mount[] {
  return [...mountinfo.matchAll(/^\S+ \S+ (\S+) \S+ (\S+) (\S+) .*?- (\S+)/gm)].map((line): Mount => {
    const [, device, escaped = '', options = '', type = ''] = line;
    const path = escaped.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
    const isWatched = LOCAL_TYPES.test(type) && options.startsWith('rw');
    return { path: path.replace(/\/?$/, '/'), volume: isWatched ? device : undefined, inMemory: type === 'tmpfs' };
  });
}

let table: { mountinfo: string; mounts: Mount[] } | undefined;

function mounts(): Reading<Mount[]> {
  const mountinfo = readText('/proc/self/mountinfo');
  if (mountinfo === undefined) return UNKNOWN;
  if (mountinfo !== table?.mountinfo) table = { mountinfo, mounts: parseMounts(mountinfo) };
  return table.mounts;
}

function openForWriting(pid: number, isWanted: (path: string) => boolean): SeenFile[] {
  return descriptorsOf(pid).flatMap((fd) => {
    const target = targetOf(pid, fd);
    if (!/^\/(?!memfd:)/.test(target) || !isWanted(target) || !isOpenForWriting(pid, fd)) return [];
    const found = bestEffort(UNREADABLE, () => statSync(`/proc/${pid}/fd/${fd}`));
    if (!found?.isFile()) return [];
    const file = seenFile(target, found);
    if (file.deleted) return [{ ...file, path: target.endsWith(DELETED) ? target.slice(0, -DELETED.length) : target }];
    // In a sandbox with mounts of its own, the same path can lie on another file system.
    return fileAt(target)?.id === file.id ? [file] : [];
  });
}

/** An output that none of the call's own processes reads must lead to the agent. */
function printing(pids: readonly number[]): number[] {
  const pipesWithin = new Set(pids.map((pid) => targetOf(pid, 0)).filter((input) => input.startsWith('pipe:')));
  return pids.filter((pid) => {
    const output = targetOf(pid, 1);
    return /^(pipe:|socket:|\/dev\/pts\/)/.test(output) && !pipesWithin.has(output);
  });
}

function mappedMemory(pid: number): number {
  return bytesIn(text(`/proc/${pid}/status`), 'RssShmem');
}

export const linuxDisks: DiskSource = { mounts, spaceAt, openForWriting, written, printing, mappedMemory };
