import type { Clock } from '../system/clock.js';
import type { ProcessSource, Usage } from '../system/types.js';
import type { Census, Claimant, Survey } from './census.js';
import type { Enforcer } from './enforcer.js';
import type { Owner } from './owner.js';
import type { Reaper } from './reaper.js';

/** How soon a participant needs the next pass, from least to most urgent. */
export type Urgency = 'none' | 'resting' | 'working' | 'stopping' | 'now';

export interface Wish {
  urgency: Urgency;
  /** How long until `poll` must be called again, whatever else happens. */
  pollInMs?: number;
}

/** One kind of owner's part in the supervisor's pass. */
export interface Participant extends Claimant {
  /** Called between passes, several times a second, so it must be cheap. */
  poll?(): Wish;
  /** Reads what the process table does not hold. It returns the owners that must be read afresh. */
  read?(): Owner[];
  /** Decides from the survey and acts. It returns how much the machine's use could grow before a cap is passed. */
  act?(survey: Survey): Usage | undefined;
  /** Called every few seconds, after a pass that has read every process. */
  tidy?(survey: Survey): void;
}

/** What sessions, brokers and probes share: one table, one judge, one reaper and one timer. */
export interface Engine {
  readonly source: ProcessSource;
  readonly clock: Clock;
  readonly census: Census;
  readonly reaper: Reaper;
  readonly enforcer: Enforcer;
  /** Participants act in the order in which they joined. */
  join(participant: Participant): void;
  /** Asks for a pass soon. */
  wake(delayMs?: number): void;
  /** Asks for the participants to be polled within this time. */
  pollIn(ms: number): void;
  /** Runs one pass before it returns. It must not be called from within a pass. */
  passNow(): void;
}
