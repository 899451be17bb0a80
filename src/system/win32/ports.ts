import type { Endpoint, SocketQuery, SocketTable, TcpSocket } from '../interface/descriptors.js';
import { hostOf } from '../serving.js';
import { library } from './api.js';

const getTable = library('iphlpapi.dll')(
  'uint32_t GetExtendedTcpTable(void *into, void *size, int sorted, uint32_t family, int kind, uint32_t reserved)',
);

const [LISTENERS_WITH_OWNERS, ALL_WITH_OWNERS] = [3, 5];
const [LISTENING, ESTABLISHED, TIME_WAIT] = [2, 5, 11];
const INSUFFICIENT_BUFFER = 122;
/** MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID. An endpoint is given as the offsets of its address and its port. */
const LAYOUTS = [
  { family: 2, size: 24, addressSize: 4, state: 0, local: [4, 8], remote: [12, 16], pid: 20 },
  { family: 23, size: 56, addressSize: 16, state: 48, local: [0, 20], remote: [24, 44], pid: 52 },
] as const;

interface Row {
  pid: number;
  state: number;
  local: Endpoint;
  remote: Endpoint;
}

function readTable(family: number, kind: number): Buffer | undefined {
  for (let size = 1024 * 1024; size <= 64 * 1024 * 1024; size *= 4) {
    const table = Buffer.alloc(size);
    const status = getTable(table, Uint32Array.of(size), 0, family, kind, 0);
    if (status !== INSUFFICIENT_BUFFER) return status === 0 ? table : undefined;
  }
  return undefined;
}

function readRows(kind: number): Row[] {
  return LAYOUTS.flatMap(({ family, size, addressSize, state, local, remote, pid }) => {
    const table = readTable(family, kind);
    // A machine may have no IPv6.
    if (!table && addressSize > 4) return [];
    if (!table) throw new Error('Windows did not give its table of TCP sockets');
    return Array.from({ length: table.readUInt32LE() }, (_, index): Row => {
      const row = table.subarray(4 + index * size);
      const endpoint = ([address, port]: readonly [number, number]): Endpoint => ({
        host: hostOf(row.subarray(address, address + addressSize)),
        port: row.readUInt16BE(port),
      });
      return {
        pid: row.readUInt32LE(pid),
        state: row.readUInt32LE(state),
        local: endpoint(local),
        remote: endpoint(remote),
      };
    });
  });
}

/** TCP only: Windows has no table of who is connected to a named pipe or a Unix socket. */
export function readSockets({ pids = [], tcp }: SocketQuery): SocketTable {
  const rows = tcp === undefined ? [] : readRows(tcp === 'all' ? ALL_WITH_OWNERS : LISTENERS_WITH_OWNERS);
  const sockets = rows.flatMap(({ pid, state, local, remote }): TcpSocket[] => {
    const holders = pids.includes(pid) ? [pid] : [];
    if (state === LISTENING) return [{ state: 'listening', local, holders }];
    if (state === TIME_WAIT) return [{ state: 'closed', local, remote, holders: [] }];
    return state === ESTABLISHED ? [{ state: 'established', local, remote, holders }] : [];
  });
  return { tcp: sockets, unix: [] };
}
