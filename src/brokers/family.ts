import { isOwnHelper } from '../platform/anchor.js';
import { identityKey, sameProcess } from '../platform/processes.js';
import type { ProcessInfo } from '../platform/table.js';
import { RELEASED } from '../platform/tag.js';
import type { Identity, Tag } from '../platform/types.js';
import { matchSpare } from '../sessions/spare.js';
import { SPARE_LIST, type SpareRule } from '../sessions/spare-list.js';
import type { Pool } from './pool.js';
import { LOWEST_MARK } from './record.js';

export interface Kinship {
  process: Identity;
  since: number;
  /** Absent for a broker that Berth has not tagged. */
  mark?: number;
  /** Seen to be its own before. */
  known?: readonly Identity[];
  /** Whether its processes may have been freed from a session, and so carry the tag of `berth keep`. */
  adopted: boolean;
}

export function markOf(tag: Tag | undefined): number | undefined {
  return tag?.session === RELEASED && tag.call >= LOWEST_MARK ? tag.call : undefined;
}

/**
 * The processes that go with a broker, oldest first: those with its tag, those seen to be its own, and their
 * descendants. A daemon that it started for everybody, such as a key agent, is left out with all below it.
 */
export function familyOf(
  table: ReadonlyMap<number, ProcessInfo>,
  { process: leader, since, mark, known = [], adopted }: Kinship,
  rules: readonly SpareRule[] = SPARE_LIST,
): ProcessInfo[] {
  const seen = new Set(known.map(identityKey));
  // Once the leader has gone, its pid may be the kernel session of a stranger.
  const leaderLives = sameProcess(table.get(leader.pid), leader);
  const family = new Map<number, ProcessInfo>();
  const spared = new Set<number>();
  const candidates = [...table.values()].filter(({ start }) => start >= since);
  for (const one of candidates.sort((a, b) => a.start - b.start || a.pid - b.pid)) {
    const theirs = markOf(one.tag);
    const proven =
      seen.has(identityKey(one)) ||
      (theirs !== undefined && theirs === mark) ||
      family.has(one.ppid) ||
      (leaderLives && one.sid === leader.pid);
    if (sameProcess(one, leader)) family.set(one.pid, one);
    else if (proven) {
      const kept = !adopted && one.tag?.session === RELEASED && one.tag.call === 0;
      const elsewhere = kept || (theirs !== undefined && theirs !== mark) || isOwnHelper(one.argv);
      if (elsewhere || spared.has(one.ppid) || (one.sid !== leader.pid && matchSpare(one, rules))) spared.add(one.pid);
      else family.set(one.pid, one);
    }
  }
  return [...family.values()];
}

/** Reads the process table for every broker. A signal must rest on a `fresh` reading. */
export function survey(pool: Pool, fresh: boolean): void {
  const { live, table } = pool;
  const members = new Set(live.flatMap(({ record, family }) => [record.process.pid, ...family.map(({ pid }) => pid)]));
  if (fresh) for (const pid of members) table.forget(pid);
  const since = Math.min(...live.map(({ record }) => record.since));
  pool.processes = table.scan({ since, reread: (pid) => fresh || members.has(pid) });
  for (const broker of live) {
    const rules = pool.registry.rules({ spare: pool.settings(broker.record.workspace).cleanup.spare });
    broker.family = familyOf(pool.processes, { ...broker.record, known: broker.family }, rules);
  }
}
