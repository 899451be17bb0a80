import { library } from './api.js';

const getTable = library('iphlpapi.dll')(
  'uint32_t GetExtendedTcpTable(void *into, void *size, int sorted, uint32_t family, int kind, uint32_t reserved)',
);

const LISTENERS_WITH_OWNERS = 3;
/** MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID. */
const ROWS = [
  { family: 2, size: 24, port: 8, pid: 20 },
  { family: 23, size: 56, port: 20, pid: 52 },
];

export function listeningPorts(): { pid: number; port: number }[] {
  const table = Buffer.alloc(1024 * 1024);
  return ROWS.flatMap(({ family, size, port, pid }) => {
    if (getTable(table, Uint32Array.of(table.length), 0, family, LISTENERS_WITH_OWNERS, 0) !== 0) return [];
    const rows = Array.from({ length: table.readUInt32LE() }, (_, index) => 4 + index * size);
    return rows.map((row) => ({ pid: table.readUInt32LE(row + pid), port: table.readUInt16BE(row + port) }));
  });
}
