export interface ListedProcess {
  pid: number;
  ppid: number;
  name: string;
  /** Resident bytes. */
  memory: number;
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
  idleMs: number;
  /** What enforces its caps. */
  protection: string;
  limits: { callMemory: number; callTasks: number; treeMemory: number; treeTasks: number };
  /** Of the agent and all of the session's processes. */
  memory: number;
  tasks: number;
  calls: ListedCall[];
  /** Those that no call started: the agent's MCP servers, hooks and the like. */
  processes: ListedProcess[];
  spared: (ListedProcess & { reason: string })[];
}

export interface Listing {
  sessions: ListedSession[];
}
