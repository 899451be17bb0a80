// What a guard is. table.ts lists them, and supervisor/guarding runs them and carries out their actions.
import type { AlertCause } from '../base/protocol/messages/alerts.js';
import type { LimitCause } from '../engine/causes/limits.js';
import type { Breach } from '../engine/containment/breach.js';
import type { ProcessInfo } from '../engine/table.js';
import type { Unit } from '../engine/unit.js';
import type { Usage } from '../system/types.js';
import type { Glance, Snapshot } from './snapshot.js';
import type { Contender, Hold } from './turns/decide.js';
import type { Run } from './turns/history.js';

export interface StopUnit {
  do: 'stop';
  unit: Unit;
  cause: LimitCause;
  /** The kernel has begun to kill it, so there is nothing left for TERM to save. */
  kernelKilled?: boolean;
  /** Breaches of a shared ceiling that this stop ends, so that nothing else is stopped for them. */
  insteadOf?: readonly Breach[];
}

/** An alert lasts for as long as each pass states it. */
export interface RaiseAlert {
  do: 'alert';
  alert: AlertCause;
  /** What the models of these sessions are to read with their next call, when the alert begins. */
  forModels?: { sessions: readonly string[]; text: string };
}

export type HoldCause =
  | { kind: 'memory'; contender: Contender; hold: Hold }
  /** `ahead` counts the heavy calls before it, and `mostMs` is how much longer it may wait for them. */
  | { kind: 'cpu'; ahead: number; mostMs: number };

export type Action =
  /** For a unit that is being stopped at a limit already, this is KILL. */
  | StopUnit
  | RaiseAlert
  /** Tells of a cap that the kernel has enforced by itself. Without a unit, it has killed an MCP server or a hook. */
  | { do: 'report-cap'; session: string; unit: Unit | undefined; breach: Breach }
  /** Holds a unit still until the next pass has judged it. */
  | { do: 'brake'; unit: Unit }
  /** Makes a call wait, or pauses it if it has started. */
  | { do: 'hold'; call: string; cause: HoldCause }
  /** Starts a waiting call, or resumes a paused one, unless another guard holds it. */
  | { do: 'release'; call: Pick<Contender, 'id' | 'isHeavy'> }
  /** Has a call give way for the CPU, for as long as each pass says so. The processes `forGood` can't get theirs back. */
  | { do: 'yield'; unit: Unit; forGood: readonly ProcessInfo[] }
  /** Adds one run of a command to the history. */
  | { do: 'learn'; workspace: string; command: string; run: Run }
  /** Tells a session that a file system is low. It hears that once. */
  | { do: 'warn-of-disk'; session: string; mount: string; free: number };

export interface Ruling<State> {
  actions?: readonly Action[];
  /** What the guard is given next time. Without it, that is the state that it had. */
  state?: State;
  /** How much the machine's use could grow before the guard needs another pass. */
  headroom?: Usage;
  /** How long until it needs another pass, or to be polled, whatever else happens. */
  passInMs?: number;
  pollInMs?: number;
}

export interface PollAnswer {
  isPassDue: boolean;
  /** How long until the guard must be polled again. */
  pollInMs?: number;
  /** What can't wait for a pass. */
  actions?: readonly Action[];
}

/** Both functions are pure: they read only what they are given, and change none of it. */
export interface Guard<State = undefined> {
  /** Completes "guarding ..." in the log, if the guard has a fault. */
  name: string;
  /** It only raises alerts, so a pass that has found something to stop does not wait for it. */
  onlyTells?: boolean;
  initial: State;
  judge(snapshot: Snapshot, state: State): Ruling<State>;
  /** Says between passes whether one is due. It is called several times a second, so it must be cheap. */
  poll?(glance: Glance, state: State): PollAnswer;
}
