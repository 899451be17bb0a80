import type { BigIntStats } from 'node:fs';
import type { Reading } from '../reading.js';
import type { Channel } from '../types.js';

export interface Endpoint {
  /** As `hostOf` gives it. */
  host: string;
  port: number;
}

/** Those of the processes asked about that have a socket open. */
export type Holders = readonly number[];

/** `closed` is TIME_WAIT, in which the kernel remembers a connection for a minute or two, at the end that hung up first. */
export type TcpSocket = {
  local: Endpoint;
  holders: Holders;
  /** Equal for the sockets of one network namespace, on a system that has several. */
  network?: number;
} & ({ state: 'listening' } | { state: 'established' | 'closed'; remote: Endpoint });

export interface UnixListener {
  path: string;
  holders: Holders;
  /** Who holds each end of each connection, accepted or waiting. One whose client has hung up does not count. */
  connections: { server: Holders; client: Holders }[];
  /** A key that changes with each connection, however short. Null if there has been none, and absent if that can't be told. */
  lastUse?: string | null;
}

/** The tables are dear to read, so a caller names the rows that it needs. It may get more. */
export interface SocketQuery {
  /** The processes to look for among the holders. Sockets that none of them holds are listed too. */
  pids?: readonly number[];
  /** A number asks for the listeners on that port. A listener that several share may then be credited to the first alone. */
  tcp?: 'all' | 'listening' | number;
  /**
   * `held` asks for the listeners that `pids` hold, and a list of paths for those bound there. A path that the system
   * can't tell about is left out. `listening` asks for all that are cheap to list, without their connections.
   */
  unix?: 'held' | 'listening' | readonly string[];
}

export interface SocketTable {
  tcp: TcpSocket[];
  unix: UnixListener[];
  /** Set if the system withheld the TCP connections that have closed. */
  hidesClosed?: boolean;
}

/** What processes have open. Each call reads its tables once, so ask for all processes together. */
export interface Descriptors {
  /** The one reader of the socket tables. sockets.ts works out from it who serves whom. */
  sockets(query: SocketQuery): Reading<SocketTable>;
  /** False only if the process surely has no socket beyond its standard streams. It is far quicker than `sockets`. */
  mayHoldSocket(pid: number): boolean;
  /** The pipes and sockets that these processes hold, or only those at these descriptors. */
  channels: ((pids: readonly number[], fds?: readonly number[]) => Reading<Map<number, Channel[]>>) | undefined;
  /** Those of these processes that hold a file lock which another process may need. */
  lockHolders: ((pids: readonly number[]) => Reading<number[]>) | undefined;
  /** The paths of what a process has open. */
  filesHeldBy: ((pid: number) => Reading<string[]>) | undefined;
  /** Whether this file is a process's standard output or error. */
  isOutputOf: ((pid: number, file: BigIntStats) => Reading<boolean>) | undefined;
  /** Whether the process still reads from and writes to a terminal that has been closed. */
  hasLostTerminal: ((pid: number) => boolean) | undefined;
}
