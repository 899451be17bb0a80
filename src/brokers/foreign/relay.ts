import { createConnection, createServer, type Server, type Socket } from 'node:net';
import { readLines } from '../../client/protocol.js';
import { reachOf, socketExists } from '../../platform/local-sockets.js';
import { isAlive } from '../../platform/processes.js';
import type { Identity } from '../../platform/types.js';
import type { ForeignKind } from './kind.js';

export interface Route {
  address: string;
  /** The broker's own socket. */
  target: string;
  broker: Identity;
}

const LONGEST_LINE = 128 * 1024 * 1024;
const CHECK_MS = 500;

function forward(kind: ForeignKind, client: Socket, upstream: Socket): void {
  upstream.pipe(client);
  upstream.on('drain', () => client.resume());
  upstream.on('error', () => client.end());
  client.on('end', () => upstream.end()).on('close', () => upstream.destroy());
  client.on('error', () => client.destroy());
  readLines(client, LONGEST_LINE, (line) => {
    const reply = kind.answerShutdown(line);
    if (reply === undefined) {
      if (upstream.writable && !upstream.write(`${line}\n`)) client.pause();
    } else {
      upstream.destroy();
      client.end(`${reply}\n`);
    }
  });
}

/**
 * Passes a tool's traffic to its broker, and answers the tool's shutdown request itself. It is a process of its own so
 * that a turn carries on while the supervisor is replaced or hangs, and it ends when the broker does.
 */
export function relay(kind: ForeignKind, { address, target, broker }: Route): void {
  let server: Server | undefined;
  let clients = 0;
  let refused = false;

  function check(): void {
    // The tool takes an address that accepts for a broker that works.
    if (refused || !isAlive(broker)) {
      server?.close();
      if (clients === 0) process.exit(0);
    } else if (!server || !socketExists(address)) {
      server?.close();
      server = createServer({ allowHalfOpen: true }, serve);
      server.on('error', () => {}).listen(address);
    }
  }

  function serve(client: Socket): void {
    const upstream = createConnection({ path: target });
    clients++;
    upstream.on('error', (error) => {
      refused ||= reachOf(error) === 'closed';
    });
    upstream.on('close', () => {
      client.destroySoon();
      check();
    });
    client.on('close', () => clients--);
    forward(kind, client, upstream);
  }

  check();
  setInterval(check, CHECK_MS);
}
