// Who serves whom, worked out from socket tables in the same way on every system.
import type { Serving } from './types.js';

export interface Endpoint {
  /** In any notation, if one address always has the same. An IPv4 address that is mapped into IPv6 is given as IPv4. */
  host: string;
  port: number;
}

/** `holders` are those of the processes asked about that have the socket open. */
export type TcpSocket =
  | { state: 'listening'; local: Endpoint; holders: readonly number[] }
  | { state: 'established'; local: Endpoint; remote: Endpoint; holders: readonly number[] };

/** The host of a listener that accepts connections to every address. */
export const ANY_HOST = '*';

/** Collects what each process serves, with no port or client listed twice. */
export class ServerList {
  readonly servers: Map<number, Serving> = new Map();

  addListener(holders: readonly number[], port?: number): void {
    for (const pid of holders) {
      const { ports } = this.entry(pid);
      if (port !== undefined && !ports.includes(port)) ports.push(port);
    }
  }

  /** A connection whose far end none of the processes holds has a client outside. */
  addConnection(serverHolders: readonly number[], clientHolders: readonly number[]): void {
    const added: Serving['clients'] = clientHolders.length > 0 ? [...clientHolders] : ['outside'];
    for (const pid of serverHolders) {
      const { clients } = this.entry(pid);
      clients.push(...added.filter((client) => !clients.includes(client)));
    }
  }

  /** Takes the sockets of one network. A connection counts for its listener, and for a worker that it was handed to. */
  addTcp(sockets: readonly TcpSocket[]): void {
    const listeners = sockets.filter(({ state, holders }) => state === 'listening' && holders.length > 0);
    for (const { holders, local } of listeners) this.addListener(holders, local.port);
    const connections = sockets.filter((socket) => socket.state === 'established');
    const holdersByRoute = new Map(connections.map(({ local, remote, holders }) => [route(local, remote), holders]));
    for (const { local, remote, holders } of connections) {
      const onPort = listeners.filter((listener) => listener.local.port === local.port);
      const acceptors = onPort.filter((listener) => [local.host, ANY_HOST].includes(listener.local.host));
      if (acceptors.length === 0) continue;
      const servers = [...holders, ...acceptors.flatMap((listener) => listener.holders)];
      this.addConnection(servers, holdersByRoute.get(route(remote, local)) ?? []);
    }
  }

  private entry(pid: number): Serving {
    const entry = this.servers.get(pid) ?? { ports: [], clients: [] };
    this.servers.set(pid, entry);
    return entry;
  }
}

function route(from: Endpoint, to: Endpoint): string {
  return `${from.host} ${from.port} ${to.host} ${to.port}`;
}

const MAPPED_PREFIX = `${'0'.repeat(20)}ffff`;

/** The host of an endpoint, from the 4 or 16 bytes of an address in network order. */
export function hostOf(address: Buffer): string {
  const digits = address.toString('hex');
  const host = digits.startsWith(MAPPED_PREFIX) ? digits.slice(MAPPED_PREFIX.length) : digits;
  return /^0+$/.test(host) ? ANY_HOST : host;
}
