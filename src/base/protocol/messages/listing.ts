import type { Alert } from './alerts.js';
import type { BrokerInfo } from './brokers.js';
import type { ListedKept } from './kept.js';

export interface ListedProcess {
  pid: number;
  ppid: number;
  name: string;
  /** The file name of the script, if the program is an interpreter. Arguments are never listed. */
  script: string | null;
  /** What people call it: vite, and not node. */
  knownAs?: string;
  startedAt: string;
  /** Resident bytes. */
  memory: number;
  tasks: number;
  /** With that of the children it has waited for. */
  cpuMs: number;
  /** The TCP ports that it listens on. */
  ports: number[];
}

/** Why a call that has begun is not running. */
export interface ListedHold {
  /** `waiting`: its command has not started. `paused`: it has, and is stopped until there is room. */
  state: 'waiting' | 'paused';
  since: string;
  /** What it is held for, in a few words. */
  reason: string;
}

/** A file on a file system in RAM, which a finished call or an ended session left there. */
export interface ListedMemoryFile {
  path: string;
  size: number;
  /** The session that wrote it. It may have ended. */
  session: string;
}

export interface ListedContainer {
  id: string;
  name: string;
  image: string;
  engine: 'docker' | 'podman';
  /** The session that created it. If that has ended, the container is listed with the kept. */
  session: string;
  workspace: string;
  startedAt: string;
  /** The ports that it publishes on the host. */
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
  hold?: ListedHold;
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
  /** What `berth run --name` called it. */
  name?: string;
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
  /** The agent is stopped, as by Ctrl-Z. */
  suspended?: boolean;
  /** Since the agent's own process last worked, whatever its calls do. */
  agentIdleMs?: number;
  /** The tmux pane that the agent's variables name, such as `%3`, and the socket of its server. */
  tmux?: { pane: string; socket: string } | null;
  /** What the agent itself last said that it was doing. Absent if it has not said. */
  reported?: { activity: 'working' | 'waiting' | 'idle'; since: string };
  /** The first of its work tree's ten ports. */
  port?: number;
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

/** `waiting` is for the user, at a permission prompt or a question. */
export type Activity = 'working' | 'waiting' | 'suspended' | 'idle';

/** A session with what the client works out about it. */
export interface ShownSession extends ListedSession {
  activity: Activity;
  /** When it began to wait or to be idle. Null while it works or is suspended. */
  activitySince: string | null;
  /** The branch of its work tree, or the start of the commit's hash if it is on none. */
  branch: string | null;
  /** Its tmux pane, in a form that tmux takes as a target, such as `main:2.0`. */
  pane: string | null;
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
  kept: ListedKept[];
  alerts: Alert[];
  filesInMemory?: ListedMemoryFile[];
  containers?: ListedContainer[];
}

/** What `berth ps --json` prints. */
export interface Overview extends Listing {
  trees: ListedTree[];
  sessions: ShownSession[];
  brokers: ListedBroker[];
  /** The workspaces of all these whose folder is gone. Absent if there is none. */
  removedWorkspaces?: string[];
}
