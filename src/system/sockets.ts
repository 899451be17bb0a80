// All that Berth asks about sockets, worked out from the socket tables in the same way on every system.
import { descriptors } from './descriptors.js';
import type { Descriptors, Endpoint, Holders, SocketTable, TcpSocket } from './interface/descriptors.js';
import { type Reading, UNKNOWN } from './reading.js';
import { ANY_HOST } from './serving.js';
import type { Serving } from './types.js';

type Reader = Pick<Descriptors, 'sockets'>;

export interface Listeners {
  /** Every TCP port that anybody listens on. */
  all: Set<number>;
  byPid: Map<number, Set<number>>;
}

function addressOf({ host, port }: Endpoint): string {
  return `${host} ${port}`;
}

function route(from: Endpoint, to: Endpoint): string {
  return `${addressOf(from)} ${addressOf(to)}`;
}

/** Collects what each process serves, with no port or client listed twice. */
class ServerList {
  readonly servers: Map<number, Serving> = new Map();

  addListener(holders: Holders, found: Partial<Omit<Serving, 'clients'>>): void {
    for (const pid of holders) {
      const entry = this.entry(pid);
      entry.ports = [...new Set([...entry.ports, ...(found.ports ?? [])])];
      for (const key of ['addresses', 'open', 'closed'] as const) entry[key] = entry[key].concat(found[key] ?? []);
      if (found.hidesRequests) entry.hidesRequests = true;
    }
  }

  /** A connection whose far end none of the processes holds has a client outside. */
  addConnection(serverHolders: Holders, clientHolders: Holders): void {
    const added: Serving['clients'] = clientHolders.length > 0 ? [...clientHolders] : ['outside'];
    for (const pid of serverHolders) {
      const { clients } = this.entry(pid);
      clients.push(...added.filter((client) => !clients.includes(client)));
    }
  }

  /** Takes the sockets of one network. A connection counts for its listener, and for a worker that it was handed to. */
  addTcp(sockets: readonly TcpSocket[], hidesRequests: boolean | undefined): void {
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
      this.addListener(listener.holders, {
        ports: [port],
        addresses: [addressOf(listener.local)],
        open,
        closed,
        hidesRequests,
      });
    }
  }

  addUnix({ path, holders, connections, lastUse }: SocketTable['unix'][number]): void {
    for (const { server, client } of connections) this.addConnection([...holders, ...server], client);
    const uses = { [connections.length > 0 ? 'open' : 'closed']: lastUse ? [lastUse] : [] };
    this.addListener(holders, { addresses: [path], ...uses, hidesRequests: lastUse === undefined });
  }

  private entry(pid: number): Serving {
    const entry = this.servers.get(pid) ?? { ports: [], clients: [], addresses: [], open: [], closed: [] };
    this.servers.set(pid, entry);
    return entry;
  }
}

/** Those of these processes that listen for connections, or hold a connection that a listener accepted. */
export function servers(pids: readonly number[], reader: Reader = descriptors): Reading<Map<number, Serving>> {
  const table = reader.sockets({ pids, tcp: 'all', unix: 'held' });
  if (table === UNKNOWN) return UNKNOWN;
  const list = new ServerList();
  for (const network of new Set(table.tcp.map((socket) => socket.network))) {
    list.addTcp(
      table.tcp.filter((socket) => socket.network === network),
      table.hidesClosed,
    );
  }
  for (const listener of table.unix) list.addUnix(listener);
  return list.servers;
}

/** Where anybody on this machine listens: `HOST PORT` for TCP, and the paths of Unix sockets. */
export function listeners(reader: Reader = descriptors): Reading<string[]> {
  const table = reader.sockets({ tcp: 'listening', unix: 'listening' });
  if (table === UNKNOWN) return UNKNOWN;
  const ports = table.tcp.filter(({ state }) => state === 'listening').map(({ local }) => addressOf(local));
  // A relative path means another place to each process.
  return [...ports, ...table.unix.map(({ path }) => path).filter((path) => /^[/@]/.test(path))];
}

/** Which of these processes listen on which TCP ports, or on `only` that one. */
export function listeningPorts(
  pids: readonly number[],
  only?: number,
  reader: Reader = descriptors,
): Reading<Listeners> {
  const table = reader.sockets({ pids, tcp: only ?? 'listening' });
  if (table === UNKNOWN) return UNKNOWN;
  const found: Listeners = { all: new Set(), byPid: new Map() };
  for (const { state, local, holders } of table.tcp) {
    if (state !== 'listening' || local.port !== (only ?? local.port)) continue;
    found.all.add(local.port);
    for (const pid of holders) found.byPid.set(pid, (found.byPid.get(pid) ?? new Set<number>()).add(local.port));
  }
  return found;
}

/** The ports at either end of this machine's established TCP connections. */
export function connectedPorts(reader: Reader = descriptors): Reading<Set<number>> {
  const table = reader.sockets({ tcp: 'all' });
  if (table === UNKNOWN) return UNKNOWN;
  return new Set(table.tcp.flatMap((one) => (one.state === 'established' ? [one.local.port, one.remote.port] : [])));
}

/** How many clients each of these local sockets has. One that the system can't tell about is left out. */
export function countClients(paths: readonly string[], reader: Reader = descriptors): Reading<Map<string, number>> {
  const table = reader.sockets({ unix: paths });
  return table === UNKNOWN ? UNKNOWN : new Map(table.unix.map(({ path, connections }) => [path, connections.length]));
}
