// Whether Berth sees who serves whom, and which processes a pipe joins.
import { once } from 'node:events';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { countClients, listeningPorts, servers } from '../sockets.js';
import { type Check, expectRead, expectSoon, expectTrue } from './comparisons.js';

const CONNECT_MS = 5000;

/** It does nothing where no connection can be made, since a server has no such clients there either. */
async function whileConnected(where: NetConnectOpts, look: (client: Socket) => void): Promise<void> {
  const client = connect(where).on('error', () => {});
  try {
    const greeting = once(client, 'data', { signal: AbortSignal.timeout(CONNECT_MS) });
    if (await greeting.catch(() => undefined)) look(client);
  } finally {
    client.destroy();
  }
}

export const SOCKET_CHECKS = {
  /** A request acts for the process that the kernel names. Where it names none, the request says who sends it. */
  caller: ({ processes }, { pid, socket }) =>
    whileConnected({ path: socket }, (client) => {
      expectTrue((processes.peerPid(client) ?? pid) === pid, "a local socket's other end reads as the wrong process");
    }),

  port: ({ descriptors }, { pid, port }) => {
    if (port === undefined) return;
    const { byPid } = expectRead(listeningPorts([pid], undefined, descriptors), 'its table of sockets');
    expectTrue(byPid.get(pid)?.has(port) && descriptors.mayHoldSocket(pid), "a server's port is not seen");
  },

  client: async ({ descriptors }, { pid, port, socket }) => {
    const clients = (): unknown[] =>
      expectRead(servers([pid], descriptors), 'its table of sockets').get(pid)?.clients ?? [];
    // The last check's client may still be hanging up.
    await expectSoon(() => clients().length === 0, 'a server that nobody uses reads as having a client');
    if (port !== undefined) {
      await whileConnected({ host: '127.0.0.1', port }, () =>
        expectTrue(clients().includes('outside'), "a port's client is not seen"),
      );
    }
    await whileConnected({ path: socket }, () => {
      const count = expectRead(countClients([socket], descriptors), 'its table of sockets').get(socket);
      // A system may say that it can't tell, and Berth then takes the socket to be in use.
      expectTrue(count === undefined || count === 1, `a local socket's one client reads as ${count}`);
    });
  },

  pipes: ({ descriptors: { channels } }, { pid }) => {
    if (!channels) return;
    const open = expectRead(channels([pid, process.pid]), "a process's pipes");
    const output = open.get(pid)?.find(({ fd }) => fd === 1);
    expectTrue(output, "a process's output is not seen");
    // Where the far end can't be told, Berth does without it.
    const isOurs = !output.farEnd || open.get(process.pid)?.some(({ end }) => end === output.farEnd);
    expectTrue(isOurs, "a process's output leads to the wrong reader");
  },
} satisfies Record<string, Check>;
