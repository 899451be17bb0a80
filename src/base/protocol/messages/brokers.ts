/** Digits alone would be a pid. */
export const BROKER_NAME = /^(?!\d+$)\w[\w.-]{0,63}$/;

export interface EnsureOptions {
  /** Up to 64 letters, digits, dots, dashes and underscores. */
  name: string;
  /** The program and its arguments. It must listen on `$BERTH_BROKER_SOCKET`. */
  command: readonly string[];
  /** Where the command runs. The default is this process's directory. */
  cwd?: string;
  /** Any directory in the workspace that it serves. The default is `cwd`. */
  workspace?: string;
  /** The default is this process's environment. Session variables are taken out of either. */
  env?: Record<string, string | undefined>;
  /** A broker that was started with another version is drained and replaced. */
  version?: string;
  /** How long it stays with no holder and no client. */
  idleMs?: number;
  /** How long it has to start listening. */
  timeoutMs?: number;
  /** A line to send on its socket before TERM. */
  shutdown?: string;
}

export interface Ensured {
  pid: number;
  /** For `net.connect`. */
  socket: string;
  /** True for the one caller whose command was run. */
  started: boolean;
}

export interface BrokerInfo {
  name: string;
  workspace: string;
  /** `adopted` is another tool's, started in a supervised session. An `orphan` is one that Berth only lists. */
  origin: 'berth' | 'adopted' | 'orphan';
  state: 'starting' | 'running' | 'draining' | 'stopping' | 'failed';
  /** Null once it has failed. */
  pid: number | null;
  socket: string;
  version: string | null;
  /** Cut short, with likely secrets masked. */
  command: string;
  startedAt: string;
  ageMs: number;
  /** Resident bytes, children included. */
  memory: number;
  /** Null for an orphan. */
  memoryCap: number | null;
  processes: number;
  /** Processes and threads. */
  tasks: number;
  cpuMs: number;
  /** The ids of the sessions that hold it. */
  holders: string[];
  /** Null where the system can't tell. */
  clients: number | null;
  log: string | null;
  /** Why it is draining, stopping or has failed. */
  reason: string | null;
}

export interface StoppedBroker {
  name: string;
  workspace: string;
  pid: number | null;
}
