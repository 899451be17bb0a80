// How an owner is written on a process. A tag has a session's id and a number, and each other kind of owner has an id
// reserved for it. Tags outlive upgrades, so this file alone knows the encoding, and it reads every earlier one.
import type { Processes } from '../system/interface/processes.js';
import { RELEASED, reservedId } from '../system/tag.js';
import type { Identity, Tag } from '../system/types.js';
import { callOf, type DaemonOwner, isSessionOwner, KEPT, type Owner, sessionOwner } from './owner.js';

const DAEMON_IDS: Record<DaemonOwner['kind'], string> = {
  broker: reservedId(1),
  probe: reservedId(2),
  kept: reservedId(3),
};

/** The marks of daemons have seven digits, as the records and group names of brokers always had. */
export const LOWEST_MARK = 1_000_000;
export const HIGHEST_MARK = 9_999_999;

export function newMark(): number {
  return LOWEST_MARK + Math.floor(Math.random() * (HIGHEST_MARK - LOWEST_MARK + 1));
}

/** In tags and records, 0 stands where a process belongs to no call. */
export function storedCall(call: number | undefined): number {
  return call ?? 0;
}

export function parseStoredCall(stored: number | string | undefined): number | undefined {
  return Number(stored) || undefined;
}

export function tagOf(owner: Owner): Tag {
  if (isSessionOwner(owner)) return { session: owner.session, call: storedCall(callOf(owner)) };
  return owner.mark === undefined
    ? { session: RELEASED, call: 0 }
    : { session: DAEMON_IDS[owner.kind], call: owner.mark };
}

export function ownerOfTag(tag: Tag | undefined): Owner | undefined {
  if (!tag) return undefined;
  const { session, call: number } = tag;
  if (session === DAEMON_IDS.broker) return { kind: 'broker', mark: number };
  if (session === DAEMON_IDS.probe) return { kind: 'probe', mark: number };
  if (session === DAEMON_IDS.kept) return { kind: 'kept', mark: number };
  if (session !== RELEASED) return sessionOwner(session, parseStoredCall(number));
  // The first release wrote brokers and probes under the id for kept processes, and told them apart by size.
  return number === 0 ? KEPT : { kind: number >= LOWEST_MARK ? 'broker' : 'probe', mark: number };
}

export function readMark(source: Processes, pid: number): Owner | undefined {
  return ownerOfTag(source.tag(pid));
}

/** False where the system has no tag, or the process may not be changed. All that it starts inherits the mark. */
export function setMark(source: Processes, target: Identity, owner: Owner): boolean {
  return source.setTag(target, tagOf(owner));
}
