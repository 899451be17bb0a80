import type { SpareRule } from '../../engine/spare-list.js';
import type { ProcessInfo } from '../../engine/table.js';
import { shortHash } from '../../system/hash.js';
import type { BrokerRecord } from './record.js';

/** A broker in the supervisor's memory. */
export interface Broker {
  record: BrokerRecord;
  /** What is on disk, to skip writes that would change nothing. */
  written?: string;
  /** The polite message. The record lacks one that may hold a secret. */
  shutdown: string | null;
  /** Its processes at the last survey. */
  family: readonly ProcessInfo[];
  /** What its stop must spare. */
  rules: readonly SpareRule[];
  /** How it exited. Absent unless this supervisor started it, and empty while it runs. */
  exit?: { status?: number | string };
  /** The ancestors of callers that were in no session, by identity key. One may be an agent that registers late. */
  ancestors?: string[];
  /** When it last had a holder, a client or a caller. */
  activeAt: number;
  clients: { count: number; at: number };
  /** How far its stop has come. It is first asked to leave, if it has a message for that, and then given to the reaper. */
  stop?: { stage: 'asked'; until: number } | { stage: 'reaping' };
}

export type Subject = Pick<BrokerRecord, 'name' | 'workspace'>;

/** What a broker is found by. It is part of a socket's path, so it is short. */
export function keyOf({ name, workspace }: Subject): string {
  return shortHash(`${workspace}\0${name}`);
}

export function titleOf({ name, workspace }: Subject): string {
  return `broker ${name} of ${workspace}`;
}
