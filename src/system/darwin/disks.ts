import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { spaceAt } from '../disk-space.js';
import type { Mount, Written } from '../disk-types.js';
import { bestEffort, MISSING } from '../errors.js';
import type { DiskSource } from '../interface/disks.js';
import { orUnknown } from '../reading.js';
import { openForWriting } from './open-files.js';
import { writesOf } from './usage.js';

/** Reads what `mount` prints, such as `/dev/disk3s5 on /System/Volumes/Data (apfs, local, journaled)`. */
export function parseMounts(text: string): Mount[] {
  return [...text.matchAll(/^(.+?) on (\/.*) \((.*)\)$/gm)].flatMap(([, device = '', at = '', list = '']): Mount[] => {
    const options = list.split(', ');
    // The root is a sealed snapshot, and all that can be written below it lies on the data volume.
    if (at === '/' && options.includes('read-only')) return [];
    const isData = at === '/System/Volumes/Data';
    const isWritable = device.startsWith('/dev/') && options.includes('local') && !options.includes('read-only');
    const volume = isWritable && (isData || !at.startsWith('/System/')) ? device : undefined;
    const paths = isData ? [`${at}/`, '/'] : [at.replace(/\/?$/, '/')];
    return paths.map((path) => ({ path, volume, inMemory: false }));
  });
}

let table: { attached: string; mounts: Mount[] } | undefined;

function readMounts(): Mount[] {
  // Disks come and go in this folder, so `mount` need not run again until that changes.
  const attached = bestEffort(MISSING, () => readdirSync('/Volumes').join('/')) ?? '';
  if (attached !== table?.attached) {
    const text = execFileSync('/sbin/mount', { encoding: 'utf8', timeout: 2000, env: {}, stdio: 'pipe' });
    table = { attached, mounts: parseMounts(text) };
  }
  return table.mounts;
}

export const disks: DiskSource = {
  mounts: () => orUnknown(readMounts),
  spaceAt,
  openForWriting: (pid, isWanted) =>
    bestEffort([], () => openForWriting(pid))?.filter(({ path }) => isWanted(path)) ?? [],
  written(pid): Written | undefined {
    const writes = writesOf(pid);
    if (!writes) return undefined;
    const bytes = Math.max(writes.logical, writes.stored);
    return { toDisk: bytes, toAnything: bytes, operations: 0 };
  },
  // macOS does not count what a process writes to a pipe.
  printing: () => [],
  mappedMemory: undefined,
};
