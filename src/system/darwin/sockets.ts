// Sockets and pipes. libproc describes those that a process holds, and the kernel's TCP table adds everybody else's.
import { bestEffort } from '../errors.js';
import type { Endpoint, SocketQuery, SocketTable, TcpSocket, UnixListener } from '../interface/descriptors.js';
import { hostOf } from '../serving.js';
import type { Channel } from '../types.js';
import { describeDescriptors } from './descriptors.js';
import { cString, entriesOf, sysctlTable } from './libsystem.js';
import { ownPids } from './process-table.js';

const [SOCKINFO_TCP, SOCKINFO_UN, SO_ACCEPTCONN, INI_IPV4] = [2, 3, 2, 1];
const [TSI_S_LISTEN, TSI_S_ESTABLISHED, TSI_S_TIME_WAIT] = [1, 4, 10];
/** A handle is the kernel's name for one end. */
const PIPE = { type: 6, flavor: 6, size: 184, handle: 160, peer: 168 } as const;
const SOCKET = { type: 2, flavor: 3, size: 792, handle: 160, options: 188, waiting: 194, kind: 256 } as const;
const UNIX_SOCKET = { peer: 264, path: 282 } as const;
const TCP_SOCKET = { remotePort: 264, localPort: 268, version: 288, remote: 296, local: 312, state: 344 } as const;
/** A row of the TCP table says the same in other places. The table begins and ends with a header. */
const TCP_ROW = { size: 472, remotePort: 20, localPort: 22, version: 96, remote: 100, local: 116, state: 292 } as const;
const TABLE_HEADER = { size: 24 } as const;

interface HeldSocket {
  info: Buffer;
  holders: number[];
}

function handleAt(info: Buffer, offset: number): string | undefined {
  const handle = info.readBigUInt64LE(offset);
  return handle ? handle.toString(16) : undefined;
}

function isOfKind(info: Buffer, kind: number): boolean {
  return info.readInt32LE(SOCKET.kind) === kind;
}

/** The other end of a Unix socket, until that hangs up. */
function peerOf(info: Buffer): string | undefined {
  return isOfKind(info, SOCKINFO_UN) ? handleAt(info, UNIX_SOCKET.peer) : undefined;
}

/** The sockets of these processes, by their handles. */
function heldBy(pids: readonly number[]): Map<string | undefined, HeldSocket> {
  const held = new Map<string | undefined, HeldSocket>();
  for (const pid of pids) {
    for (const { info } of describeDescriptors(pid, SOCKET)) {
      const handle = handleAt(info, SOCKET.handle);
      held.set(handle, { info, holders: [...new Set([...(held.get(handle)?.holders ?? []), pid])] });
    }
  }
  return held;
}

function decodeTcp(info: Buffer, at: Record<keyof typeof TCP_SOCKET, number>, holders: number[]): TcpSocket[] {
  // An IPv4 address lies in the last four of the 16 bytes.
  const padding = info.readUInt8(at.version) & INI_IPV4 ? 12 : 0;
  const endpoint = (host: number, port: number): Endpoint => ({
    host: hostOf(info.subarray(host + padding, host + 16)),
    port: info.readUInt16BE(port),
  });
  const [local, remote] = [endpoint(at.local, at.localPort), endpoint(at.remote, at.remotePort)];
  const state = info.readInt32LE(at.state);
  if (state === TSI_S_LISTEN) return [{ state: 'listening', local, holders }];
  if (state === TSI_S_ESTABLISHED) return [{ state: 'established', local, remote, holders }];
  return state === TSI_S_TIME_WAIT ? [{ state: 'closed', local, remote, holders }] : [];
}

function tcpAmong(held: readonly HeldSocket[]): TcpSocket[] {
  return held.flatMap(({ info, holders }) =>
    isOfKind(info, SOCKINFO_TCP) ? decodeTcp(info, TCP_SOCKET, holders) : [],
  );
}

/** Every user's sockets, with those that have closed and those that wait to be accepted. It names no holders. */
function readTcpTable(): TcpSocket[] | undefined {
  const rows = entriesOf(sysctlTable('net.inet.tcp.pcblist64').subarray(TABLE_HEADER.size), TCP_ROW.size);
  // Each row begins with its own size, which would show a change of the layout.
  if (rows.some((row) => row.readUInt32LE() !== TCP_ROW.size)) return undefined;
  return rows.flatMap((row) => decodeTcp(row, TCP_ROW, []));
}

function keyOf({ holders, ...socket }: TcpSocket): string {
  return JSON.stringify(socket);
}

function readTcp(held: readonly HeldSocket[]): Omit<SocketTable, 'unix'> {
  const own = tcpAmong(held);
  const table = bestEffort(['EPERM'], readTcpTable);
  const [ownKeys, tableKeys] = [new Set(own.map(keyOf)), new Set(table?.map(keyOf))];
  // A table that is empty, or that lacks a listener which is known to be there, has been withheld.
  const isWhole = !!table?.length && own.every((one) => one.state !== 'listening' || tableKeys.has(keyOf(one)));
  // This user's sockets then stand in for it.
  const all = isWhole ? table : tcpAmong([...heldBy(ownPids()).values()]).map((one) => ({ ...one, holders: [] }));
  return { tcp: [...own, ...all.filter((one) => !ownKeys.has(keyOf(one)))], hidesClosed: !isWhole };
}

/** An accepted socket bears its listener's path. A connection that has yet to be accepted is only a number. */
function unixListeners(held: ReadonlyMap<string | undefined, HeldSocket>): UnixListener[] {
  const sockets = [...held.values()].filter(({ info }) => isOfKind(info, SOCKINFO_UN));
  const pathOf = ({ info }: HeldSocket): string => cString(info, UNIX_SOCKET.path);
  const listeners = sockets.filter(({ info }) => info.readInt16LE(SOCKET.options) & SO_ACCEPTCONN);
  return listeners.map((listener) => {
    const accepted = sockets
      .filter((socket) => peerOf(socket.info) && pathOf(socket) === pathOf(listener))
      .map(({ info, holders }) => ({ server: holders, client: held.get(peerOf(info))?.holders ?? [] }));
    const waiting = Array(listener.info.readUInt16LE(SOCKET.waiting)).fill({ server: [], client: [] });
    return { path: pathOf(listener), holders: listener.holders, connections: [...accepted, ...waiting] };
  });
}

export function readSockets({ pids = [], tcp, unix }: SocketQuery): SocketTable {
  const held = heldBy(pids);
  const table = tcp === undefined ? { tcp: [] } : readTcp([...held.values()]);
  if (!unix?.length) return { ...table, unix: [] };
  const listeners = unixListeners(unix === 'held' ? held : heldBy(ownPids()));
  return { ...table, unix: listeners.filter(({ path }) => typeof unix === 'string' || unix.includes(path)) };
}

export function channelsOf(pid: number, only?: readonly number[]): Channel[] {
  const pipes = describeDescriptors(pid, PIPE, only).map(({ fd, info }): Channel => {
    return { fd, kind: 'pipe', end: handleAt(info, PIPE.handle) ?? '', farEnd: handleAt(info, PIPE.peer) };
  });
  const sockets = describeDescriptors(pid, SOCKET, only).map(({ fd, info }): Channel => {
    return { fd, kind: 'socket', end: handleAt(info, SOCKET.handle) ?? '', farEnd: peerOf(info) };
  });
  return [...pipes, ...sockets].sort((a, b) => a.fd - b.fd);
}
