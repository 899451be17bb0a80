import { join } from 'node:path';
import type { StopCause } from '../../engine/causes/cause.js';
import type { DaemonClaim } from '../../engine/claims.js';
import { matchSpare } from '../../engine/spare.js';
import type { SpareRule } from '../../engine/spare-list.js';
import { shortHash } from '../../system/hash.js';
import type { Identity } from '../../system/types.js';
import type { Daemon } from '../life-cycle.js';
import type { BrokerRecord } from './record.js';

/** A broker in the supervisor's memory. Times are in milliseconds since 1970. */
export interface Broker extends Daemon {
  readonly record: BrokerRecord;
  /** The shutdown message. The record lacks one that may hold a secret. */
  shutdown: string | null;
  /** What its stop must spare. */
  readonly rules: readonly SpareRule[];
  /** What `record.reason` says. Absent if another supervisor wrote that. */
  cause?: StopCause;
  /** Of its whole command, if this supervisor started it. A hash can be guessed at, so none is stored. */
  commandHash?: string;
  /** How it exited. Absent unless this supervisor started it, and empty while it runs. */
  exit?: { status?: number | string };
  /** The ancestors of callers that were in no session, by identity key. One may be an agent that registers late. */
  ancestors?: string[];
  /** When it last had a holder, a client or a caller. */
  activeAt: number;
  /** The last count. `isUnread` says that the reading failed. */
  clients: { count: number; at: number; isUnread?: boolean };
  /** The last attempt to connect to its socket, and whether its process had ended by then. */
  dial?: 'pending' | { at: number; accepted: boolean; afterExit: boolean };
  /** The next pass has something to do for it. */
  isDue: boolean;
  /** How far its stop has come. It is first asked to leave, if it has a message for that, and then signalled. */
  stop?: { askedUntil?: number; isOrdered?: boolean };
  /** For an adopted broker: why it is of no use any more, and why it is to go once it has no client. */
  finished?: StopCause;
  redundant?: StopCause;
  /** For an adopted broker that may still have processes under its session's caps: the pids that have been moved. */
  moving?: { pids: Set<number>; passes: number };
}

/** What a broker is found by. */
export type BrokerName = Pick<BrokerRecord, 'name' | 'workspace'>;

/** It is part of a socket's path, so it is short. */
export function keyOf({ name, workspace }: BrokerName): string {
  return shortHash(`${workspace}\0${name}`);
}

export function titleOf({ name, workspace }: BrokerName): string {
  return `broker ${name} of ${workspace}`;
}

export function logPath(state: string, broker: BrokerName): string {
  return join(state, 'brokers', `${keyOf(broker)}.log`);
}

/** A daemon that a broker started for everybody, such as a key agent, has left its kernel session and is not claimed. */
export function claimOf(
  record: Pick<BrokerRecord, 'mark' | 'process' | 'since' | 'adopted'>,
  known: readonly Identity[],
  rules: readonly SpareRule[],
): DaemonClaim {
  const { mark, process: leader, since, adopted } = record;
  return {
    kind: 'daemon',
    owner: { kind: 'broker', mark },
    leader,
    since,
    known,
    adopted,
    // A daemon that was given the dead leader's pid leads a session of that same number.
    spares: (candidate): boolean =>
      (candidate.sid !== leader.pid || candidate.pid === leader.pid) && !!matchSpare(candidate, rules),
  };
}
