// Who is connected to a process, from the socket tables in /proc.
import { readlinkSync } from 'node:fs';
import { endianness } from 'node:os';
import { attempt } from '../errors.js';
import { readText } from '../files.js';
import { addressOf, type Endpoint, hostOf, ServerList, type TcpSocket } from '../serving.js';
import type { Serving } from '../types.js';
import { socketHolders } from './descriptors.js';
import { pids as allPids } from './proc.js';
import { readTcpListeners, readUnixLinks, type UnixLinks } from './socket-diag.js';
import { lastConnection } from './socket-file.js';

type Holders = ReadonlyMap<number, readonly number[]>;
type LinkReader = () => Map<number, UnixLinks> | undefined;

// The local and remote endpoints, the state (01 is established, 06 TIME_WAIT, 0A listening), five fields, and the inode.
const TCP_ROW = /^ *\d+: (\S+) (\S+) (01|06|0A)(?: +\S+){5} +(\d+)/gm;
// References, the protocol, flags, the type, the state, the inode and the path. The ends of a socketpair have no path.
const NAMED_UNIX_ROW = /^\S+ (\w+) \w+ (\w+) \w+ (\w+) +(\d+) (.+)$/gm;
const ACCEPTS_CONNECTIONS = 0x10000;
const UNIX_STATES: Record<string, UnixSocket['state']> = { '02': 'queued', '03': 'accepted' };
/** A connection that the client has closed and the listener has not has one fewer. */
const REFERENCES_WITH_PEER = 3;

interface UnixSocket {
  state: 'listening' | 'queued' | 'accepted';
  inode: number;
  path: string;
  hasPeer: boolean;
}

/** One of these processes for each network namespace that they are in. A sandboxed command has its own. */
function onePerNetwork(pids: readonly number[]): number[] {
  // This process stands for its own network, since the tables of one that has just exited would read as empty.
  const own = attempt(() => readlinkSync('/proc/self/ns/net'));
  const members = new Map<string, number>();
  for (const pid of pids) {
    const namespace = attempt(() => readlinkSync(`/proc/${pid}/ns/net`));
    if (namespace && !members.has(namespace)) members.set(namespace, namespace === own ? process.pid : pid);
  }
  return [...members.values()];
}

/** The kernel prints an address as 32-bit numbers, in the machine's own byte order. */
function endpoint(text: string): Endpoint {
  const [digits = '', port = ''] = text.split(':');
  const address = Buffer.from(digits, 'hex');
  return { host: hostOf(endianness() === 'LE' ? address.swap32() : address), port: Number.parseInt(port, 16) };
}

function tcpSockets(member: number, held: Holders): TcpSocket[] {
  const table = ['tcp', 'tcp6'].map((name) => readText(`/proc/${member}/net/${name}`) ?? '').join('');
  return [...table.matchAll(TCP_ROW)].map(([, local = '', remote = '', state, inode]): TcpSocket => {
    const socket = { local: endpoint(local), holders: held.get(Number(inode)) ?? [] };
    if (state === '0A') return { ...socket, state: 'listening' };
    return { ...socket, state: state === '01' ? 'established' : 'closed', remote: endpoint(remote) };
  });
}

function unixSockets(member: number): UnixSocket[] {
  const rows = [...(readText(`/proc/${member}/net/unix`) ?? '').matchAll(NAMED_UNIX_ROW)];
  return rows.flatMap(([, references = '', flags = '', code = '', inode, path = '']) => {
    const state = Number.parseInt(flags, 16) & ACCEPTS_CONNECTIONS ? 'listening' : UNIX_STATES[code];
    const hasPeer = Number.parseInt(references, 16) >= REFERENCES_WITH_PEER;
    return state ? [{ state, inode: Number(inode), path, hasPeer }] : [];
  });
}

/** A client that the kernel won't name counts as one outside, so that its server is not stopped under it. */
function addUnixClients(list: ServerList, listeners: UnixSocket[], held: Holders, readLinks: LinkReader): void {
  const holdersOf = (inode: number): readonly number[] => held.get(inode) ?? [];
  // A connection is listed in its client's network namespace, whichever that is.
  const connections = onePerNetwork([process.pid, ...allPids()]).flatMap(unixSockets);
  const links = readLinks();
  for (const listener of listeners) {
    const owners = holdersOf(listener.inode);
    const own = links?.get(listener.inode);
    let isOpen = !!own?.waiting.length;
    for (const client of own?.waiting ?? []) list.addConnection(owners, holdersOf(client));
    for (const { state, inode, path, hasPeer } of connections) {
      if (path !== listener.path || state === 'listening' || (state === 'queued' && own)) continue;
      const servers = [...owners, ...holdersOf(inode)];
      const known = links?.get(inode);
      // Two listeners can show one path, if it is relative or the file was replaced.
      if (known && own && known.file !== own.file) continue;
      if (known ? !known.peer : !hasPeer) continue;
      list.addConnection(servers, known?.peer ? holdersOf(known.peer) : []);
      isOpen = true;
    }
    const connectedAt = lastConnection(owners[0] ?? 0, listener.path);
    list.addListener(owners, {
      addresses: [listener.path],
      [isOpen ? 'open' : 'closed']: connectedAt ? [`${listener.inode} ${connectedAt}`] : [],
      hidesRequests: connectedAt === undefined,
    });
  }
}

export function servers(pids: readonly number[], readLinks: LinkReader = readUnixLinks): Map<number, Serving> {
  const list = new ServerList();
  const held = socketHolders(pids);
  const networks = onePerNetwork([...new Set([...held.values()].flat())]);
  for (const member of networks) list.addTcp(tcpSockets(member, held));
  const listeners = networks
    .flatMap(unixSockets)
    .filter(({ state, inode }) => state === 'listening' && held.has(inode));
  if (listeners.length > 0) addUnixClients(list, listeners, held, readLinks);
  return list.servers;
}

export function listeners(): string[] {
  const isListening = ({ state }: { state: string }): boolean => state === 'listening';
  const ports =
    readTcpListeners() ??
    tcpSockets(process.pid, new Map())
      .filter(isListening)
      .map(({ local }) => local);
  // A relative path means another place to each process.
  const named = unixSockets(process.pid).filter((socket) => isListening(socket) && /^[/@]/.test(socket.path));
  return [...ports.map(addressOf), ...named.map(({ path }) => path)];
}
