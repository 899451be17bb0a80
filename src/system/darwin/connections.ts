// Who is connected to whom on macOS, from one run of lsof over the processes in question.
import { type Endpoint, ServerList, type TcpSocket } from '../serving.js';
import type { Channel, Serving } from '../types.js';
import { lsof } from './lsof.js';
import { netstat } from './netstat.js';

/** One descriptor. The device of a pipe or a Unix socket is the kernel's handle for that end. */
export interface OpenFile {
  pid: number;
  fd: number;
  type?: string;
  device?: string;
  name?: string;
  tcpState?: string;
}

const FIELDS: Record<string, 'type' | 'device' | 'name'> = { t: 'type', d: 'device', n: 'name' };
const KINDS: Record<string, Channel['kind']> = { PIPE: 'pipe', unix: 'socket', IPv4: 'socket', IPv6: 'socket' };

export function parseOpenFiles(lines: readonly string[]): OpenFile[] {
  const files: OpenFile[] = [];
  let pid = 0;
  for (const line of lines) {
    const [letter, value, file] = [line.charAt(0), line.slice(1), files.at(-1)];
    const field = FIELDS[letter];
    if (letter === 'p') pid = Number(value);
    else if (letter === 'f') files.push({ pid, fd: Number(value) });
    else if (file && field) file[field] = value;
    else if (file && line.startsWith('TST=')) file.tcpState = line.slice('TST='.length);
  }
  // The program and the working directory are listed too, with a word in place of a number.
  return files.filter(({ fd }) => Number.isInteger(fd));
}

export function openFilesOf(pids: readonly number[]): OpenFile[] {
  // With -b, lsof does not examine the mounts, where a dead one would hold it up.
  return parseOpenFiles((pids.length > 0 && lsof('-b', '-p', pids.join(','), '-FpftdnT', '-Ts')) || []);
}

/** An end with no address of its own is named `->` and the handle of the other end. */
function farEndOf({ name = '' }: OpenFile): string | undefined {
  return /^->(0x[\da-f]+)/.exec(name)?.[1];
}

function endpoint(text: string): Endpoint {
  const colon = text.lastIndexOf(':');
  return { host: text.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(text.slice(colon + 1)) };
}

function tcpSockets(files: readonly OpenFile[]): TcpSocket[] {
  const sockets = new Map<string, { name: string; holders: number[] }>();
  for (const { pid, name = '', tcpState } of files) {
    if (tcpState !== 'LISTEN' && tcpState !== 'ESTABLISHED') continue;
    sockets.set(name, { name, holders: [...(sockets.get(name)?.holders ?? []), pid] });
  }
  return [...sockets.values()].map(({ name, holders }): TcpSocket => {
    const [near = '', far] = name.split('->');
    const socket = { local: endpoint(near), holders };
    return far ? { ...socket, state: 'established', remote: endpoint(far) } : { ...socket, state: 'listening' };
  });
}

/**
 * A listener and the connections that it accepted all bear its path, and lsof does not say which is which. So where a
 * path has more sockets than one, beyond those that the processes' own clients lead to, somebody else is connected.
 */
function addUnixSockets(list: ServerList, files: readonly OpenFile[]): void {
  const sockets = files.filter(({ type }) => type === 'unix');
  const paths = new Set(sockets.map(({ name = '->' }) => name).filter((name) => !/^(->|no address$)/.test(name)));
  for (const path of paths) {
    const bearers = sockets.filter(({ name }) => name === path);
    const holders = bearers.map(({ pid }) => pid);
    const unexplained = new Set(bearers.map(({ device }) => device));
    const clients = sockets.filter((socket) => unexplained.has(farEndOf(socket)));
    list.addListener(holders, { hidesRequests: true });
    for (const client of clients) {
      list.addConnection(holders, [client.pid]);
      unexplained.delete(farEndOf(client));
    }
    if (unexplained.size > 1) list.addConnection(holders, []);
  }
}

/** A connection that has yet to be accepted has no descriptor, and so is not seen. */
export function serversAmong(files: readonly OpenFile[], readTable: () => TcpSocket[] = netstat): Map<number, Serving> {
  const list = new ServerList();
  const held = tcpSockets(files);
  const listeners = held.flatMap(({ state, holders }) => (state === 'listening' ? holders : []));
  const table = listeners.length > 0 ? readTable() : [];
  list.addTcp([...held, ...table]);
  // A table that lacks even these listeners has been withheld.
  if (table.length === 0) list.addListener(listeners, { hidesRequests: true });
  addUnixSockets(list, files);
  return list.servers;
}

export function channelsAmong(files: readonly OpenFile[]): Map<number, Channel[]> {
  const found = new Map<number, Channel[]>();
  for (const file of files) {
    const { pid, fd, type = '', device } = file;
    const kind = KINDS[type];
    if (kind && device) found.set(pid, [...(found.get(pid) ?? []), { fd, kind, end: device, farEnd: farEndOf(file) }]);
  }
  return found;
}
