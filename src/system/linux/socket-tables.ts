// The socket tables in /proc. A table that can't be read is an error, unless its process has exited.
import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { endianness } from 'node:os';
import { catching, MISSING } from '../errors.js';
import type { Endpoint, Holders, SocketQuery, SocketTable, TcpSocket, UnixListener } from '../interface/descriptors.js';
import { hostOf } from '../serving.js';
import { channelAt, descriptorsOf, hidesDescriptors } from './open-files.js';
import { pids as allPids, link, stat, UNREADABLE } from './proc.js';
import { readTcpListeners, readUnixLinks, type UnixLinks } from './socket-diag.js';
import { lastConnection } from './socket-file.js';
import { startedAt } from './start-time.js';

type Held = ReadonlyMap<number, Holders>;
type Links = Map<number, UnixLinks> | undefined;

// The local and remote endpoints, the state, three fields, the user, one field, and the inode.
const TCP_ROW = /^ *\d+: (\S+) (\S+) (\w\w)(?: +\S+){3} +(\d+) +\S+ +(\d+) /gm;
const [ESTABLISHED, TIME_WAIT, LISTEN] = ['01', '06', '0A'];
// References, the protocol, flags, the type, the state, the inode and the path. The ends of a socketpair have no path.
const NAMED_UNIX_ROW = /^\S+ (\w+) \w+ (\w+) \w+ (\w+) +(\d+) (.+)$/gm;
const ACCEPTS_CONNECTIONS = 0x10000;
const UNIX_STATES: Record<string, UnixRow['state']> = { '02': 'queued', '03': 'accepted' };
/** A connection that the client has closed and the listener has not has one fewer. */
const REFERENCES_WITH_PEER = 3;
/** The kernel gives a process's start only to about a second. */
const START_ERROR_MS = 2000;
const DISPLAY_PATH = /\/(\.X11-unix\/X|wayland-)\d+$/;

interface TcpRow {
  local: string;
  remote: string;
  state: string;
  uid: number;
  inode: number;
}

interface UnixRow {
  state: 'listening' | 'queued' | 'accepted';
  inode: number;
  path: string;
  hasPeer: boolean;
}

/** Which of these processes hold each socket, by its inode. With `wanted`, it ends once each of those has a holder. */
function findHolders(pids: readonly number[], wanted?: Set<number>): Held {
  const held = new Map<number, number[]>();
  for (const pid of pids) {
    if (wanted?.size === 0) break;
    // The standard three are most of all descriptors, and only inetd listens on one.
    const channels = descriptorsOf(pid).flatMap((fd) => (wanted && fd <= 2 ? [] : (channelAt(pid, fd) ?? [])));
    for (const inode of new Set(channels.filter(({ kind }) => kind === 'socket').map((one) => one.inode))) {
      if (!wanted || wanted.delete(inode)) held.set(inode, [...(held.get(inode) ?? []), pid]);
    }
  }
  return held;
}

/** One of these processes for each network namespace that they are in. A sandboxed command has its own. */
function onePerNetwork(pids: readonly number[]): number[] {
  // This process stands for its own network, since the tables of one that has just exited would read as empty.
  const own = link('/proc/self/ns/net') ?? 'own';
  const members = new Map<string, number>();
  for (const pid of pids) {
    // A process that hides its network is taken to be in this one.
    const namespace = (pid !== process.pid && link(`/proc/${pid}/ns/net`)) || own;
    if (!members.has(namespace)) members.set(namespace, namespace === own ? process.pid : pid);
  }
  return [...members.values()];
}

function readWhole(path: string): string {
  return readFileSync(path, 'utf8');
}

/** The kernel lists listening sockets first, so a busy machine's connections are never read. */
function readListening(path: string): string {
  const fd = openSync(path, 'r');
  const buffer = Buffer.allocUnsafe(4096);
  let text = '';
  try {
    for (let count = readSync(fd, buffer); count > 0; count = readSync(fd, buffer)) {
      text += buffer.toString('latin1', 0, count);
      if (/: \S+ \S+ (?!0A)\w\w /.test(text.slice(-count))) break;
    }
  } finally {
    closeSync(fd);
  }
  return text;
}

function readTable(member: number, name: string, read: (path: string) => string = readWhole): string {
  // A kernel without IPv6 has no table for it.
  const expected = member !== process.pid ? UNREADABLE : name === 'tcp6' ? MISSING : [];
  return catching(expected, () => read(`/proc/${member === process.pid ? 'self' : member}/net/${name}`)) ?? '';
}

/** The kernel prints an address as 32-bit numbers, in the machine's own byte order. */
function endpoint(text: string): Endpoint {
  const [digits = '', port = ''] = text.split(':');
  const address = Buffer.from(digits, 'hex');
  return { host: hostOf(endianness() === 'LE' ? address.swap32() : address), port: Number.parseInt(port, 16) };
}

function tcpRows(member: number, read?: (path: string) => string): TcpRow[] {
  const rows = ['tcp', 'tcp6'].flatMap((name) => [...readTable(member, name, read).matchAll(TCP_ROW)]);
  return rows.map(([, local = '', remote = '', state = '', uid, inode]) => ({
    local,
    remote,
    state,
    uid: Number(uid),
    inode: Number(inode),
  }));
}

function tcpSockets(rows: readonly TcpRow[], held: Held, network?: number): TcpSocket[] {
  return rows.flatMap(({ local, remote, state, inode }): TcpSocket[] => {
    const socket = { local: endpoint(local), holders: held.get(inode) ?? [], network };
    if (state === LISTEN) return [{ ...socket, state: 'listening' }];
    if (state !== ESTABLISHED && state !== TIME_WAIT) return [];
    return [{ ...socket, state: state === ESTABLISHED ? 'established' : 'closed', remote: endpoint(remote) }];
  });
}

function tcpListeners(pids: readonly number[] | undefined, port: 'listening' | number): TcpSocket[] {
  // Only /proc names a socket's inode without the cost of loading koffi, which a command such as `berth ps` would feel.
  const quick = pids ? undefined : readTcpListeners();
  if (quick) return quick.map((local) => ({ state: 'listening', local, holders: [] }));
  const rows = tcpRows(process.pid, readListening).filter(
    ({ state, local }) => state === LISTEN && (port === 'listening' || endpoint(local).port === port),
  );
  // Another account's descriptors can't be read, so looking for the system's sockets would only defeat the early end.
  const own = rows.filter(({ uid }) => [0, uid].includes(process.getuid?.() ?? 0));
  return tcpSockets(rows, findHolders(pids ?? [], new Set(own.map(({ inode }) => inode))));
}

function unixRows(member: number): UnixRow[] {
  const rows = [...readTable(member, 'unix').matchAll(NAMED_UNIX_ROW)];
  return rows.flatMap(([, references = '', flags = '', code = '', inode, path = '']) => {
    const state = Number.parseInt(flags, 16) & ACCEPTS_CONNECTIONS ? 'listening' : UNIX_STATES[code];
    const hasPeer = Number.parseInt(references, 16) >= REFERENCES_WITH_PEER;
    return state ? [{ state, inode: Number(inode), path, hasPeer }] : [];
  });
}

/** A connection is listed in its client's network namespace, whichever that is. */
function everyUnixRow(): UnixRow[] {
  return onePerNetwork([process.pid, ...allPids()]).flatMap(unixRows);
}

/** Without links no client can be named, and so each counts as one outside. */
function connectionsTo(
  path: string,
  rows: readonly UnixRow[],
  held: Held,
  links?: Links,
  own?: UnixLinks,
): UnixListener['connections'] {
  const holdersOf = (inode: number | undefined): Holders => held.get(inode ?? -1) ?? [];
  const waiting = (own?.waiting ?? []).map((client) => ({ server: [], client: holdersOf(client) }));
  const others = rows.filter(({ state, inode, hasPeer, ...row }) => {
    if (row.path !== path || state === 'listening' || (state === 'queued' && own)) return false;
    const known = links?.get(inode);
    // Two listeners can show one path, if it is relative or the file was replaced.
    return known ? !!known.peer && (!own || known.file === own.file) : hasPeer;
  });
  return [
    ...waiting,
    ...others.map(({ inode }) => ({ server: holdersOf(inode), client: holdersOf(links?.get(inode)?.peer) })),
  ];
}

function heldUnixListeners(networks: readonly number[], held: Held, readLinks: () => Links): UnixListener[] {
  const listeners = networks.flatMap(unixRows).filter(({ state, inode }) => state === 'listening' && held.has(inode));
  if (listeners.length === 0) return [];
  const [rows, links] = [everyUnixRow(), readLinks()];
  return listeners.map(({ path, inode }) => {
    const holders = held.get(inode) ?? [];
    const connectedAt = lastConnection(holders[0] ?? 0, path);
    const lastUse = typeof connectedAt === 'number' ? `${inode} ${connectedAt}` : connectedAt;
    return { path, holders, connections: connectionsTo(path, rows, held, links, links?.get(inode)), lastUse };
  });
}

/**
 * A listener of this user's that no process is seen to hold is credited to those of `pids` that hide their descriptors.
 * That can only make a process seem wanted. A Unix socket must also be newer than the process, as a key agent's is not.
 */
function withHiddenListeners(pids: readonly number[], held: Held): Held {
  const seen = new Set([...held.values()].flat());
  const hidden = pids.filter((pid) => !seen.has(pid) && hidesDescriptors(pid));
  if (hidden.length === 0) return held;
  const uid = process.getuid?.();
  const credited = new Map<number, Holders>();
  for (const row of tcpRows(process.pid, readListening))
    if (row.state === LISTEN && row.uid === uid) credited.set(row.inode, hidden);
  for (const { inode, path } of unixRows(process.pid).filter(({ state }) => state === 'listening')) {
    // A relative path starts from a directory that is hidden too.
    const file = path.startsWith('/') ? catching(UNREADABLE, () => statSync(path)) : undefined;
    const isOlder = (pid: number): boolean => startedAt(stat(pid)?.start ?? 0) < (file?.ctimeMs ?? 0) + START_ERROR_MS;
    if (file && file.uid === uid) credited.set(inode, hidden.filter(isOlder));
  }
  for (const inode of findHolders(allPids(), new Set(credited.keys())).keys()) credited.delete(inode);
  // A listener that has closed during that search has no holder either.
  const open = new Set([...tcpRows(process.pid, readListening), ...unixRows(process.pid)].map(({ inode }) => inode));
  return new Map([...[...credited].filter(([inode, holders]) => holders.length > 0 && open.has(inode)), ...held]);
}

export function displayClients(pids: readonly number[]): number[] {
  const accepted = unixRows(process.pid).filter(({ state, path }) => state === 'accepted' && DISPLAY_PATH.test(path));
  if (accepted.length === 0) return [];
  const [held, links] = [findHolders(pids), readUnixLinks()];
  return accepted.flatMap(({ inode }) => (held.has(inode) ? [] : (held.get(links?.get(inode)?.peer ?? -1) ?? [])));
}

export function readSockets({ pids, tcp, unix }: SocketQuery, readLinks: () => Links = readUnixLinks): SocketTable {
  const asked = (tcp === 'all' || unix === 'held' ? pids : undefined) ?? [];
  const held = withHiddenListeners(asked, findHolders(asked));
  const networks = pids ? onePerNetwork([...new Set([...held.values()].flat())]) : [process.pid];
  const table: SocketTable = { tcp: [], unix: [] };
  if (tcp === 'all') table.tcp = networks.flatMap((member) => tcpSockets(tcpRows(member), held, member));
  else if (tcp !== undefined) table.tcp = tcpListeners(pids, tcp);

  if (unix === 'held') table.unix = heldUnixListeners(networks, held, readLinks);
  else if (unix === 'listening') {
    const listeners = unixRows(process.pid).filter(({ state }) => state === 'listening');
    table.unix = listeners.map(({ path }) => ({ path, holders: [], connections: [] }));
  } else if (unix) {
    const rows = everyUnixRow();
    table.unix = unix.map((path) => ({ path, holders: [], connections: connectionsTo(path, rows, held) }));
  }
  return table;
}
