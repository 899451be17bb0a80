import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import type { DiskSource, Mount, SeenFile, Written } from '../disk-types.js';
import { attempt } from '../errors.js';
import { BLOCK_BYTES } from '../seen-file.js';
import { cString, DESCRIPTOR, type Kernel, LISTED_DESCRIPTOR, WRITES } from './kernel.js';

const [PROX_FDTYPE_VNODE, FWRITE, S_IFMT, S_IFREG] = [1, 2, 0o170000, 0o100000];
/** More of `struct vnode_fdinfowithpath`. Each time is a count of seconds, and then one of nanoseconds. */
const OPEN_FILE = { flags: 0, device: 24, mode: 28, links: 30, inode: 32, changed: 80, born: 96, blocks: 120 } as const;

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

function readOpenFile(info: Buffer): SeenFile | undefined {
  const isRegular = (info.readUInt16LE(OPEN_FILE.mode) & S_IFMT) === S_IFREG;
  if (!isRegular || !(info.readUInt32LE(OPEN_FILE.flags) & FWRITE)) return undefined;
  const number = (offset: number): number => Number(info.readBigUInt64LE(offset));
  const time = (offset: number): number => number(offset) * 1000 + number(offset + 8) / 1e6;
  return {
    id: `${info.readInt32LE(OPEN_FILE.device)}:${number(OPEN_FILE.inode)}`,
    path: cString(info, DESCRIPTOR.path),
    size: number(OPEN_FILE.blocks) * BLOCK_BYTES,
    bornAt: time(OPEN_FILE.born),
    changedAt: time(OPEN_FILE.changed),
    deleted: info.readUInt16LE(OPEN_FILE.links) === 0,
  };
}

export function darwinDisks(kernel: Kernel): DiskSource {
  let table: { attached: string; mounts: Mount[] } | undefined;
  return {
    mounts(): Mount[] {
      // Disks come and go in this folder, so `mount` need not run again until that changes.
      const attached = attempt(() => readdirSync('/Volumes').join('/')) ?? '';
      if (attached === table?.attached) return table.mounts;
      const { stdout } = spawnSync('/sbin/mount', { encoding: 'utf8', timeout: 2000, env: {} });
      table = { attached, mounts: parseMounts(stdout ?? '') };
      return table.mounts;
    },
    openForWriting(pid, isWanted): SeenFile[] {
      const list = kernel.descriptors(pid);
      const files: SeenFile[] = [];
      for (let at = 0; at < list.length; at += LISTED_DESCRIPTOR.size) {
        if (list.readUInt32LE(at + LISTED_DESCRIPTOR.type) !== PROX_FDTYPE_VNODE) continue;
        const info = kernel.descriptor(pid, list.readInt32LE(at + LISTED_DESCRIPTOR.fd));
        const file = info && readOpenFile(info);
        if (file && isWanted(file.path)) files.push(file);
      }
      return files;
    },
    written(pid): Written | undefined {
      const usage = kernel.writes(pid);
      if (!usage) return undefined;
      const bytes = Math.max(...[WRITES.logical, WRITES.stored].map((at) => Number(usage.readBigUInt64LE(at))));
      return { toDisk: bytes, toAnything: bytes, operations: 0 };
    },
    // macOS does not count what a process writes to a pipe.
    printing: (): number[] => [],
  };
}
