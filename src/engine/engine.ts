import type { Clock } from '../system/clock.js';
import type { ProcessSource } from '../system/source.js';
import type { Usage } from '../system/types.js';
import type { Census, Claimant, Survey } from './census.js';
import type { Enforcer, Stop } from './enforcer.js';
import type { Owner } from './owner.js';

/** How soon a participant needs the next pass, from least to most urgent. */
export type Urgency = 'none' | 'resting' | 'working' | 'stopping' | 'now';

export interface PollRequest {
  urgency: Urgency;
  /** How long until `poll` must be called again, whatever else happens. */
  pollInMs?: number;
}

/** What a participant hands back to the pass. */
export interface Decision {
  stops?: readonly Stop[];
  /** How much the machine's use could grow before one of its caps is passed. */
  headroom?: Usage;
}

/** The one way to hook into the supervisor. The steps of a pass are listed in their order, and then the rest. */
export interface Participant extends Partial<Claimant> {
  /** Called between passes, several times a second, so it must be cheap. */
  poll?(): PollRequest;
  /** Reads what the process table does not hold. It returns the owners that must be read afresh. */
  read?(): Owner[];
  /** Moves a life cycle on, and settles whose each process is. All participants get the same survey. */
  decide?(survey: Survey): Decision | undefined;
  /** Applies the limits. From here on, the survey is the same reading with the owners that `decide` has settled. */
  guard?(survey: Survey): Decision | undefined;
  /** Deals with what has ended, once the guards have accounted for it. */
  followUp?(survey: Survey): Decision | undefined;
  /** Called every few seconds, after a pass that has read every process. */
  tidy?(survey: Survey): void;

  /** While true, the supervisor does not exit for being idle. */
  busy?(): boolean;
  /** Takes over records that another supervisor wrote. Called at the start, and every few seconds. */
  recover?(): void;
  /** Writes all its records again, because the state directory was deleted. */
  restore?(): void;
  /** Before an orderly exit. Nothing may depend on it, since kill -9 skips it. */
  close?(): void;
}

/** What all participants share: one table, one judge, one enforcer and one timer. */
export interface Engine {
  readonly source: ProcessSource;
  readonly clock: Clock;
  readonly census: Census;
  readonly enforcer: Enforcer;
  /** Asks for a pass soon. */
  wake(delayMs?: number): void;
  /** Asks for the participants to be polled within this time. */
  pollIn(ms: number): void;
  /** Runs work once, between two passes. A fault in it is logged as one that came while `doing` this. */
  later(ms: number, doing: string, work: () => unknown): void;
  /** Runs one pass before it returns. It must not be called from within a pass. */
  passNow(): void;
}
