import type { BrokerInfo } from './brokers.js';
import type { ListedKept } from './kept.js';

export interface ListedProcess {
  pid: number;
  ppid: number;
  name: string;
  /** The file name of the script, if the program is an interpreter. Arguments are never listed. */
  script: string | null;
  startedAt: string;
  /** Resident bytes. */
  memory: number;
  tasks: number;
  /** With that of the children it has waited for. */
  cpuMs: number;
  /** The TCP ports that it listens on. */
  ports: number[];
}

export interface ListedCall {
  id: string;
  /** `background`: it returned, and something that it started is still running. */
  state: 'running' | 'background' | 'finished';
  /** Masked and cut short. Null if the call ended before it was seen. */
  command: string | null;
  status: number | null;
  startedAt: string;
  durationMs: number;
  cpuMs: number;
  memory: number;
  tasks: number;
  /** Null if the watchdog never sampled the call. */
  peakMemory: number | null;
  peakTasks: number | null;
  /** Whether a cap stopped it. */
  capped: boolean;
  ports: number[];
  processes: ListedProcess[];
}

export interface ListedSession {
  id: string;
  /** The id of the tree's root session. */
  tree: string;
  parent: string | null;
  /** The adapter's name. */
  agent: string;
  pid: number;
  state: string;
  command: string;
  cwd: string;
  workspace: string;
  startedAt: string;
  /** Since a call last ran or the agent last worked. */
  idleMs: number;
  /** The agent has outlived the terminal that it ran in. */
  terminalClosed: boolean;
  /** What enforces its caps. */
  protection: string;
  limits: { callMemory: number; callTasks: number; treeMemory: number; treeTasks: number };
  /** Of the agent and all of the session's processes. */
  memory: number;
  tasks: number;
  cpuMs: number;
  ports: number[];
  calls: ListedCall[];
  /** Those that no call started: the agent's MCP servers, hooks and the like. */
  processes: ListedProcess[];
  spared: (ListedProcess & { reason: string })[];
}

/** A root session and all that are nested in it, added up. */
export interface ListedTree {
  /** That of its root session. */
  id: string;
  sessions: string[];
  memory: number;
  tasks: number;
  cpuMs: number;
  ports: number[];
  /** Of the session that was active last. */
  idleMs: number;
}

export interface ListedBroker extends BrokerInfo {
  /** Those of its main process. */
  ports: number[];
}

export interface Listing {
  sessions: ListedSession[];
  /** Absent from the first release's supervisor. */
  kept?: ListedKept[];
}

/** What `berth ps --json` prints. */
export interface Overview extends Listing {
  trees: ListedTree[];
  brokers: ListedBroker[];
  kept: ListedKept[];
}
