// What processes have open, from /proc/PID/fd.
import { constants, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { attempt } from '../errors.js';
import { STANDARD_DESCRIPTORS, streamsAmong } from '../streams.js';
import type { Channel, Stream } from '../types.js';
import { readUnixLinks } from './socket-diag.js';

export function descriptorsOf(pid: number): number[] {
  return attempt(() => readdirSync(`/proc/${pid}/fd`).map(Number)) ?? [];
}

function channelAt(pid: number, fd: number): { kind: Stream['kind']; inode: number } | undefined {
  const link = attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '';
  const [, kind, inode] = /^(pipe|socket):\[(\d+)\]$/.exec(link) ?? [];
  return kind === 'pipe' || kind === 'socket' ? { kind, inode: Number(inode) } : undefined;
}

/** Which of these processes hold each socket, by its inode. */
export function socketHolders(pids: readonly number[]): Map<number, number[]> {
  const holders = new Map<number, number[]>();
  for (const pid of pids) {
    const channels = descriptorsOf(pid).map((fd) => channelAt(pid, fd));
    const inodes = new Set(channels.flatMap((channel) => (channel?.kind === 'socket' ? [channel.inode] : [])));
    for (const inode of inodes) holders.set(inode, [...(holders.get(inode) ?? []), pid]);
  }
  return holders;
}

/** The link's own permissions say how the descriptor was opened. */
export function isOpenForWriting(pid: number, fd: number): boolean {
  return !!attempt(() => lstatSync(`/proc/${pid}/fd/${fd}`).mode & constants.S_IWUSR);
}

function channelsAt(pids: readonly number[], descriptors: (pid: number) => readonly number[]): Map<number, Channel[]> {
  const open = pids.flatMap((pid) =>
    descriptors(pid).flatMap((fd) => {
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

export function channels(pids: readonly number[]): Map<number, Channel[]> {
  return channelsAt(pids, descriptorsOf);
}

export function streams(pids: readonly number[]): Map<number, Stream[]> {
  return streamsAmong(channelsAt(pids, () => STANDARD_DESCRIPTORS));
}
