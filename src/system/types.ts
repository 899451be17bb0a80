/** One process for good, within a realm (a boot and a pid namespace). A bare pid can be reused. */
export interface Identity {
  pid: number;
  /** In the platform's own unit. Later processes never have a smaller one. */
  start: number;
}

/** What is cheap to read and changes often. */
export interface ProcessStat extends Identity {
  ppid: number;
  /** The kernel's session, which has nothing to do with Berth's. */
  sid: number;
  name: string;
  stopped: boolean;
  /** Whether it is on a processor or waiting for one, where the system says. */
  running?: boolean;
  /** `foreground` when it is in its controlling terminal's foreground group. */
  terminal: 'none' | 'background' | 'foreground';
  threads: number;
  rss: number;
  cpuMs: number;
}

/** Says whose a process is. Children inherit it. Call 0 is a process of the session that no call started. */
export interface Tag {
  session: string;
  call: number;
}

/** Bytes, and processes with their threads. */
export interface Usage {
  memory: number;
  tasks: number;
}

/** Machine-wide counters that tell, for the price of two reads, whether a scan could find anything new. */
export interface Pulse extends Usage {
  lastPid: number;
}

/** The memory of the machine, or of the container that the agents are in. All figures are bytes. */
export interface MachineMemory {
  total: number;
  /** What programs could still take without swapping. It includes the file cache, which the kernel would drop. */
  available: number;
  swapFree: number;
  swapUsed: number;
}

/** What one process serves, over TCP and over Unix sockets. */
export interface Serving {
  /** The TCP ports that it listens on. It is empty for a process that listens only on a Unix socket. */
  ports: number[];
  /** Who is connected to it: one of the processes that were asked about, or somebody else. */
  clients: (number | 'outside')[];
  /** Where it listens, as `listeners` gives it. */
  addresses: string[];
  /** A key for each connection that is open, and for each that has closed within about a minute. */
  open: string[];
  closed: string[];
  /** Set if it has a listener at which a short connection leaves no trace. */
  hidesRequests?: boolean;
}

/** One of a process's three standard streams, where that is a pipe or a socket. */
export interface Stream {
  fd: 0 | 1 | 2;
  kind: 'pipe' | 'socket';
  /** Equal for the two ends of one pipe. */
  id: string;
}

/** One end of a pipe or a socket, at any descriptor. */
export interface Channel {
  fd: number;
  kind: Stream['kind'];
  /** Equal for all who hold this end. */
  end: string;
  /** The `end` of whoever holds the other end. It is absent where that can't be told. */
  farEnd?: string;
}

/** What a process has written so far. The counters mean something only beside an earlier reading. */
export interface Writes {
  /** Bytes that are bound for a disk. They miss files in memory, and small additions to a page that is not yet stored. */
  toDisk: number;
  /** Bytes to anything, pipes and terminals included. */
  toAnything: number;
  /** Where the system does not add a finished child's writes to its parent's: a count that grows when one has ended. */
  endedChildren?: number;
  /** Whether it is waiting for a disk just now, as it does while it flushes a file. */
  awaitsDisk(): boolean;
  /** Whether a file that it could be writing has changed since this wall-clock time. This is the dear part. */
  changedFileSince(time: number): boolean;
}

export type Delivery = 'sent' | 'gone' | 'denied';
