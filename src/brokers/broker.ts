import type { Usage } from '../limits/breach.js';
import type { ProcessInfo } from '../platform/table.js';
import type { Identity } from '../platform/types.js';
import type { Escalation } from '../sessions/escalation.js';
import { shortHash } from '../text/hash.js';
import type { BrokerRecord } from './record.js';

/** A broker in the supervisor's memory. */
export interface Broker {
  record: BrokerRecord;
  /** What is on disk, to skip writes that would change nothing. */
  written?: string;
  /** The polite message. The record lacks one that may hold a secret. */
  shutdown: string | null;
  /** Its processes at the last survey. */
  family: ProcessInfo[];
  /** How it exited. Absent unless this supervisor started it, and empty while it runs. */
  exit?: { status?: number | string };
  /** The ancestors of callers that were in no session, by identity key. One may be an agent that registers late. */
  ancestors?: string[];
  /** When it last had a holder, a client or a caller. */
  activeAt: number;
  clients: { count: number; at: number };
  /** The machine's use, and the room under its caps, when it was last measured. */
  measured?: { at: number; floor: Usage | undefined; headroom: Usage };
  stop?: { politeUntil: number; escalation: Escalation<ProcessInfo>; emptyLooks: number };
}

export type Subject = Pick<BrokerRecord, 'name' | 'workspace'>;

/** What a broker is found by. It is part of a socket's path, so it is short. */
export function keyOf({ name, workspace }: Subject): string {
  return shortHash(`${workspace}\0${name}`);
}

export function titleOf({ name, workspace }: Subject): string {
  return `broker ${name} of ${workspace}`;
}

/** Without what a table's row carries besides, which must not be stored. */
export function identityOf({ pid, start }: Identity): Identity {
  return { pid, start };
}
