// What `berth report --json` prints.
import type { LogEntry } from './events.js';

/** A session's totals, as the supervisor keeps them. */
export interface SessionTotals {
  id: string;
  /** Present only if `berth run --name` gave one. */
  name?: string;
  agent: string;
  workspace: string;
  branch: string | null;
  startedAt: string;
  /** Null while its agent runs. */
  endedAt: string | null;
  /** The agent's exit status. Null if it runs or a signal ended it, or if no launcher was there to see it end. */
  status: number | null;
  /** The signal that ended the agent, such as `SIGKILL`. */
  signal: string | null;
  calls: number;
  /** Of the agent and all that it ran. What left the agent's process tree counts as far as it was seen. */
  cpuMs: number;
  /** The most memory that its processes were seen to hold together. A page that forked processes share counts once. */
  peakMemory: number;
}

/** Something that Berth did, or raised an alert about. */
export type Action = Pick<LogEntry, 'time' | 'event' | 'message'>;

export interface SessionReport extends SessionTotals {
  /** The latest 50, oldest first. */
  actions: Action[];
}

export interface Report {
  /** The start of the period. Null if it has none. */
  since: string | null;
  /** Those that ran at some time in the period, oldest first. */
  sessions: SessionReport[];
  /** The latest 50 actions of the period that belong to none of those sessions, such as a broker's stop. */
  actions: Action[];
  /** How many actions of each kind the period had in all. */
  summary: Partial<Record<Action['event'], number>>;
}
