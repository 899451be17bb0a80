import type { Call, Calls } from './calls.js';
import type { AgentProfile, SessionFacts } from './profile.js';
import type { SessionRecord } from './record.js';
import type { SpareRule } from './spare-list.js';
import type { Verdict } from './verdicts.js';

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
  notices: string[];
}

/** A session in the supervisor's memory: its record, and what the last look at the machine found. */
export interface Session {
  record: SessionRecord;
  profile: AgentProfile;
  rules: readonly SpareRule[];
  calls: Calls;
  /** The last few that left nothing running. */
  finished: Call[];
  verdicts: Verdict[];
  report: Report;
  /** Keys of what has been logged already, so that a standing fact is said once. */
  said: Set<string>;
  /** When a call last ran or the agent last worked. */
  activeAt: number;
  /** The agent's CPU time when it was last sampled for that. */
  sample: { at: number; cpuMs: number };
  /** Whether `berth run` has hung up on the supervisor that opened this session. */
  launcherGaveUp?: () => boolean;
  /** What is on disk, to skip writes that would change nothing. */
  written: { record?: string; wrapper?: string; agent?: number };
}

export type Member = Extract<Verdict, { role: 'member' }>;

export function membersOf({ verdicts }: Session): Member[] {
  return verdicts.filter((verdict) => verdict.role === 'member');
}

export function callId({ record }: Session, call: number): string {
  return `${record.id}.${call}`;
}

/** True the first time only. */
export function firstTime(session: Session, key: string): boolean {
  if (session.said.has(key) || session.said.size > 1000) return false;
  session.said.add(key);
  return true;
}

export function factsOf({ record, calls, verdicts }: Session): SessionFacts {
  const { notes, cwd, startedAt } = record;
  return {
    notes,
    cwd,
    startedAt,
    runningCalls: calls.running.length,
    processes: verdicts.map(({ process }) => process),
  };
}
