// Wine does not say whose a connection is, so the Windows table is laid out here by koffi, from the headers' fields.
import koffi from 'koffi';
import { expect, test, vi } from 'vitest';
import { listeners, listeningPorts, servers } from '../../src/system/sockets.js';
import { readSockets } from '../../src/system/win32/ports.js';

const Port = koffi.struct({ port: 'uint16_be_t', unused: 'uint16_t' });
const Ipv4 = koffi.struct({ address: koffi.array('uint8_t', 4), port: Port });
const Ipv6 = koffi.struct({ address: koffi.array('uint8_t', 16), scope: 'uint32_t', port: Port });
const ROW_TYPES = {
  2: koffi.struct({ state: 'uint32_t', local: Ipv4, remote: Ipv4, pid: 'uint32_t' }),
  23: koffi.struct({ local: Ipv6, remote: Ipv6, state: 'uint32_t', pid: 'uint32_t' }),
};
const [LISTEN, ESTABLISHED, CLOSE_WAIT, TIME_WAIT] = [2, 5, 8, 11];
const LOOPBACK = [127, 0, 0, 1];
const MAPPED = [...Array(10).fill(0), 255, 255, ...LOOPBACK];

function row(pid: number, state: number, address: number[], localPort: number, remotePort: number) {
  const endpoint = (port: number) => ({ address, scope: 0, port: { port, unused: 0 } });
  return { pid, state, local: endpoint(localPort), remote: endpoint(remotePort) };
}

const TABLES = {
  2: [
    row(8, ESTABLISHED, LOOPBACK, 50_001, 5432),
    row(12, LISTEN, LOOPBACK, 80, 0),
    row(12, CLOSE_WAIT, LOOPBACK, 80, 9),
    row(0, TIME_WAIT, LOOPBACK, 50_002, 80),
  ],
  23: [row(4, LISTEN, Array(16).fill(0), 5432, 0), row(4, ESTABLISHED, MAPPED, 5432, 50_001)],
};

vi.mock('../../src/system/win32/api.js', () => ({
  library: () => () => (into, _size, _sorted, family, kind) => {
    const rows = TABLES[family].filter(({ state }) => kind === 5 || state === LISTEN);
    const type = ROW_TYPES[family];
    into.writeUInt32LE(rows.length);
    for (const [index, one] of rows.entries()) koffi.encode(into, 4 + index * koffi.sizeof(type), type, one);
    return 0;
  },
}));

test("Windows' TCP table tells who listens and who is connected", () => {
  const windows = { sockets: readSockets };
  expect(Object.fromEntries(listeningPorts([4, 8, 12], undefined, windows).byPid)).toEqual({
    12: new Set([80]),
    4: new Set([5432]),
  });
  expect(listeners(windows)).toEqual(['7f000001 80', '* 5432']);
  expect(Object.fromEntries(servers([4], windows))).toMatchObject({ 4: { ports: [5432], clients: ['outside'] } });
  expect(Object.fromEntries(servers([4, 8, 12], windows))).toMatchObject({
    4: { ports: [5432], clients: [8], closed: [] },
    12: { ports: [80], clients: [], closed: ['7f000001 50002 7f000001 80'] },
  });
});
