import type { Identity } from '../system/types.js';
import type { DaemonOwner } from './owner.js';
import type { SpareRule } from './spare-list.js';
import type { ProcessInfo } from './table.js';

/** What the ledger says of one session. */
export interface SessionClaim {
  kind: 'session';
  id: string;
  agent: Identity;
  /** `berth run`, which waits for the agent and reports. */
  launcher: Identity | null;
  /** The process that the launcher started, where that one only starts the real agent. */
  starter: Identity | null;
  /** No process that started before this can be the session's. */
  since: number;
  /** Whether its processes inherit a tag. If so, an environment marker alone proves nothing. */
  tagged: boolean;
  /** Fingerprints of the terminal multiplexers that the agent itself runs in. */
  multiplexers: readonly string[];
  /** The next two are as the record stores them. */
  kept: readonly (Identity & { call?: number; after?: number })[];
  /** Processes seen to be the session's that carry no mark of it. */
  known: readonly (Identity & { call: number })[];
  /** The call that each running wrapper serves, by the wrapper's identity key. */
  wrappers: ReadonlyMap<string, number>;
  rules: readonly SpareRule[];
  /** An everyday name does not spare a program that was built here. */
  workspace?: string;
}

/** What is known of one broker, probe or kept process, with all that it starts. */
export interface DaemonClaim {
  kind: 'daemon';
  owner: DaemonOwner;
  /** The process that leads its kernel session, where that is known and holds nothing else. */
  leader: Identity | undefined;
  since: number;
  /** Processes seen to be its own before. */
  known: readonly Identity[];
  /** A variable that its processes inherit, and whose value nobody else could have. */
  secret?: { name: string; value: string };
  /**
   * Whether its kernel session is proof after the leader has gone. The number can then pass to a stranger, so only a
   * claim that lasts a second or two may ask for this.
   */
  outlastsLeader?: boolean;
  /** Whether its processes were freed from a session, and so may carry the mark of `berth keep`. */
  adopted?: boolean;
  /** The session that its processes were taken from, and which must therefore spare them. */
  takenFrom?: string;
  /** Whether one of its processes serves others too. That process is left out, with all below it. */
  spares(candidate: ProcessInfo): boolean;
}

export type Claim = SessionClaim | DaemonClaim;
