import type { DaemonClaim } from '../../engine/claims.js';
import type { DaemonOwner } from '../../engine/owner.js';
import { matchSpare } from '../../engine/spare.js';
import type { SpareRule } from '../../engine/spare-list.js';
import type { Identity } from '../../system/types.js';
import type { BrokerRecord } from './record.js';

export function ownerOf({ mark }: Pick<BrokerRecord, 'mark'>): DaemonOwner {
  return { kind: 'broker', mark };
}

/** A daemon that a broker started for everybody, such as a key agent, has left its kernel session and is not claimed. */
export function claimOf(
  record: Pick<BrokerRecord, 'mark' | 'process' | 'since' | 'adopted'>,
  known: readonly Identity[],
  rules: readonly SpareRule[],
): DaemonClaim {
  const { process: leader, since, adopted } = record;
  return {
    kind: 'daemon',
    owner: ownerOf(record),
    leader,
    since,
    known,
    adopted,
    // A daemon that was given the dead leader's pid leads a session of that same number.
    spares: (candidate): boolean =>
      (candidate.sid !== leader.pid || candidate.pid === leader.pid) && !!matchSpare(candidate, rules),
  };
}
