import { type BigIntStats, statSync } from 'node:fs';
import { bestEffort, catching } from '../errors.js';
import type { Descriptors } from '../interface/descriptors.js';
import { orUnknown } from '../reading.js';
import type { Channel } from '../types.js';
import { lockHolders } from './locks.js';
import { channelAt, descriptorsOf, isOpenForWriting, targetOf } from './open-files.js';
import { link, UNREADABLE } from './proc.js';
import { readUnixLinks } from './socket-diag.js';
import { readSockets } from './socket-tables.js';

function channels(pids: readonly number[], fds?: readonly number[]): Map<number, Channel[]> {
  const open = pids.flatMap((pid) =>
    (fds ?? descriptorsOf(pid)).flatMap((fd) => {
      const channel = channelAt(pid, fd);
      return channel ? [{ pid, fd, ...channel }] : [];
    }),
  );
  const links = open.some(({ kind }) => kind === 'socket') ? readUnixLinks() : undefined;
  const found = new Map<number, Channel[]>(pids.map((pid) => [pid, []]));
  for (const { pid, fd, kind, inode } of open) {
    // The ends of a pipe share an inode, and those of a socket have one each.
    if (kind === 'pipe') {
      const [near, far] = isOpenForWriting(pid, fd) ? ['write', 'read'] : ['read', 'write'];
      found.get(pid)?.push({ fd, kind, end: `pipe:${inode}:${near}`, farEnd: `pipe:${inode}:${far}` });
    } else {
      const peer = links?.get(inode)?.peer;
      found.get(pid)?.push({ fd, kind, end: `socket:${inode}`, farEnd: peer ? `socket:${peer}` : undefined });
    }
  }
  return found;
}

function isOutputOf(pid: number, file: BigIntStats): boolean | undefined {
  const outputs = [1, 2].flatMap(
    (fd) => catching(UNREADABLE, () => statSync(`/proc/${pid}/fd/${fd}`, { bigint: true })) ?? [],
  );
  return outputs.length > 0 ? outputs.some(({ dev, ino }) => dev === file.dev && ino === file.ino) : undefined;
}

/** A detached tmux keeps its terminals open, and `nohup` lets go of them. */
function hasLostTerminal(pid: number): boolean {
  const closed = (fd: number): boolean => /^\/dev\/pts\/\d+ \(deleted\)$/.test(link(`/proc/${pid}/fd/${fd}`) ?? '');
  return closed(0) && (closed(1) || closed(2));
}

export const linuxDescriptors: Descriptors = {
  sockets: (query) => orUnknown(() => readSockets(query)),
  mayHoldSocket: (pid) =>
    bestEffort([], () => descriptorsOf(pid).some((fd) => fd > 2 && targetOf(pid, fd).startsWith('socket:'))) ?? true,
  channels: (pids, fds) => orUnknown(() => channels(pids, fds)),
  lockHolders: (pids) => orUnknown(() => lockHolders(pids)),
  filesHeldBy: (pid) => orUnknown(() => descriptorsOf(pid).flatMap((fd) => targetOf(pid, fd) || [])),
  isOutputOf: (pid, file) => orUnknown(() => isOutputOf(pid, file)),
  hasLostTerminal,
};
