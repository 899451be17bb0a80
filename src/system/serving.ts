// Who serves whom, worked out from socket tables in the same way on every system.
import type { Serving } from './types.js';

export interface Endpoint {
  /** In any notation, if one address always has the same. An IPv4 address that is mapped into IPv6 is given as IPv4. */
  host: string;
  port: number;
}

/**
 * `holders` are those of the processes asked about that have the socket open. `closed` is TIME_WAIT, in which the kernel
 * remembers a connection for up to a minute or two, at whichever end hung up first.
 */
export type TcpSocket =
  | { state: 'listening'; local: Endpoint; holders: readonly number[] }
  | { state: 'established' | 'closed'; local: Endpoint; remote: Endpoint; holders: readonly number[] };

/** The host of a listener that accepts connections to every address. */
export const ANY_HOST = '*';

/** Collects what each process serves, with no port or client listed twice. */
export class ServerList {
  readonly servers: Map<number, Serving> = new Map();

  addListener(holders: readonly number[], found: Partial<Omit<Serving, 'clients'>>): void {
    for (const pid of holders) {
      const entry = this.entry(pid);
      entry.ports = [...new Set([...entry.ports, ...(found.ports ?? [])])];
      for (const key of ['addresses', 'open', 'closed'] as const) entry[key] = entry[key].concat(found[key] ?? []);
      if (found.hidesRequests) entry.hidesRequests = true;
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
    const connections = sockets.filter((socket) => socket.state !== 'listening');
    const holdersByRoute = new Map(connections.map(({ local, remote, holders }) => [route(local, remote), holders]));
    for (const listener of listeners) {
      const { host, port } = listener.local;
      const accepts = (end: Endpoint): boolean => end.port === port && (host === ANY_HOST || host === end.host);
      const [open, closed]: [string[], string[]] = [[], []];
      for (const { state, local, remote, holders } of connections) {
        if (accepts(local) && state === 'established') {
          open.push(route(remote, local));
          this.addConnection([...holders, ...listener.holders], holdersByRoute.get(route(remote, local)) ?? []);
        } else if (accepts(local)) closed.push(route(remote, local));
        // This is the client's end. A connection to the same port of another machine has two hosts.
        else if (state === 'closed' && accepts(remote) && local.host === remote.host) closed.push(route(local, remote));
      }
      this.addListener(listener.holders, { ports: [port], addresses: [addressOf(listener.local)], open, closed });
    }
  }

  private entry(pid: number): Serving {
    const entry = this.servers.get(pid) ?? { ports: [], clients: [], addresses: [], open: [], closed: [] };
    this.servers.set(pid, entry);
    return entry;
  }
}

export function addressOf({ host, port }: Endpoint): string {
  return `${host} ${port}`;
}

function route(from: Endpoint, to: Endpoint): string {
  return `${addressOf(from)} ${addressOf(to)}`;
}

const MAPPED_PREFIX = `${'0'.repeat(20)}ffff`;

/** The host of an endpoint, from the 4 or 16 bytes of an address in network order. */
export function hostOf(address: Buffer): string {
  const digits = address.toString('hex');
  const host = digits.startsWith(MAPPED_PREFIX) ? digits.slice(MAPPED_PREFIX.length) : digits;
  return /^0+$/.test(host) ? ANY_HOST : host;
}
