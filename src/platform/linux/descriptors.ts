// What processes have open, from /proc/PID/fd.
import { readdirSync, readlinkSync } from 'node:fs';
import { attempt } from '../../text/errors.js';
import type { Stream } from '../types.js';
import { readUnixLinks } from './unix-diag.js';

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

export function streams(pids: readonly number[]): Map<number, Stream[]> {
  const open = pids.flatMap((pid) =>
    ([0, 1, 2] as const).flatMap((fd) => {
      const channel = channelAt(pid, fd);
      return channel ? [{ pid, fd, ...channel }] : [];
    }),
  );
  const links = open.some(({ kind }) => kind === 'socket') ? readUnixLinks() : undefined;
  const found = new Map<number, Stream[]>();
  for (const { pid, fd, kind, inode } of open) {
    // The ends of a pipe share an inode. Those of a socket have one each, so the lower stands for both.
    const peer = kind === 'socket' ? links?.get(inode)?.peer : undefined;
    found.set(pid, [...(found.get(pid) ?? []), { fd, kind, id: `${kind}:${Math.min(inode, peer ?? inode)}` }]);
  }
  return found;
}
