/** What the supervisor answers about sessions. */
import type { ContainerReport } from './containers.js';

export interface Joined {
  id: string;
  /** False if the agent had a session already. */
  created: boolean;
  /** Whether `berth run` started it, and so gave it the login environment. */
  launched: boolean;
  /** The session's folder. */
  directory: string;
  /** The first of its work tree's ten ports. Absent if it has none. */
  port?: number;
  /** The cgroups whose life must keep the user's login open. */
  anchors: string[];
  notices: string[];
}

export interface EnvChanges {
  set: Record<string, string>;
  unset: string[];
  notices: string[];
}

export type Opened = Joined & EnvChanges & { answered?: boolean; tracksContainers?: boolean };

export interface Named {
  pid: number;
  name: string;
}

/** What `berth run` prints when the agent has ended. */
export interface Report {
  stopped: Named[];
  spared: Named[];
  /** Processes that could not be stopped. */
  survived: Named[];
  /** Those of `stopped` that needed KILL. */
  killed: Named[];
  /** The servers among the leftovers, by the names that people know, each with its processes. */
  servers: { name: string; ports: number[]; pids: number[] }[];
  /** What lingers or is finishing. `reason` follows the name in a sentence. */
  staying: (Named & { ports: number[]; reason: string })[];
  /** Absent if the session used no engine. */
  containers?: ContainerReport;
  notices: string[];
}

export interface Kept {
  pid: number;
  /** The session that it would have ended with. Null if there was none. */
  session: string | null;
}
