import type { Report } from '../base/protocol/messages/sessions.js';
import type { StopCause } from '../engine/causes/cause.js';
import type { SpareRule } from '../engine/spare-list.js';
import type { Call, Calls } from './calls/calls.js';
import type { AgentProfile } from './profile.js';
import type { SessionRecord } from './record.js';

type DeepReadonly<Value> = Value extends object ? { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> } : Value;

/** A record as all but the store see it. */
export type RecordView = DeepReadonly<Omit<SessionRecord, 'env'>> & Readonly<Pick<SessionRecord, 'env'>>;

/** A session in the supervisor's memory: its record, and what is not worth storing or must not be stored. */
export interface Session {
  readonly record: RecordView;
  readonly profile: AgentProfile;
  readonly rules: readonly SpareRule[];
  readonly calls: Calls;
  readonly report: Report;
  /** Why it is being stopped. A session that was taken over has only the words in its record. */
  cause?: StopCause;
  /** Keys of what has been logged already, so that a standing fact is said once. */
  readonly said: Set<string>;
  /** The agent's command in its fuller form. A session that was taken over has only the stored one. */
  shownCommand?: string;
  /** Doctor started it to try a call wrapper, so its call is not worth an entry in the log. */
  isTrial?: boolean;
  /** The last few calls that left nothing running. */
  finished: Call[];
  /** When a call last ran or the agent last worked. */
  activeAt: number;
  /** When the agent itself last worked. A call that runs for hours does not move it. */
  agentActiveAt: number;
  /** The agent's CPU time when it was last sampled for that. */
  sample?: { at: number; cpuMs: number };
  /** The identity keys of the leftovers that have been reviewed. It is absent until the session's end has been. */
  reviewed?: Set<string>;
  /** A cap has fired in it, so its user may be about to raise one. */
  wasCapped?: boolean;
  /** Its launcher has yet to say whether it could start the agent. Unlike the state `starting`, this outlasts a stop. */
  isLaunching?: boolean;
  /** The connection on which `berth run` opened this session. */
  launcherLine?: { connected(): boolean };
}

const MOST_SAID = 1000;

export function callId({ record }: Session, call: number): string {
  return `${record.id}.${call}`;
}

/** True the first time only. */
export function firstTime(session: Session, key: string): boolean {
  if (session.said.has(key) || session.said.size > MOST_SAID) return false;
  session.said.add(key);
  return true;
}
