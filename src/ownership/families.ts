import { isOwnHelper } from '../platform/anchor.js';
import { identityKey, sameProcess } from '../platform/processes.js';
import type { DaemonClaim } from './claims.js';
import { includes } from './owner.js';
import { oldestFirst, type ProcessInfo, type Table } from './table.js';

/** The number of the daemon's kernel session, for as long as that number can't be a stranger's. */
function kernelSessionOf(table: Table, { leader, outlastsLeader }: DaemonClaim): number | undefined {
  const holder = leader && table.get(leader.pid);
  return (holder ? sameProcess(holder, leader) : outlastsLeader) ? leader?.pid : undefined;
}

/** Whether a process that descends from the daemon has since been given to somebody else. */
function belongsElsewhere({ mark, argv }: ProcessInfo, { owner, adopted }: DaemonClaim): boolean {
  if (isOwnHelper(argv)) return true;
  if (mark?.kind === 'kept' && mark.mark === undefined) return !adopted;
  return (mark?.kind === 'broker' || mark?.kind === 'kept') && !includes(owner, mark);
}

/** The processes that go with a broker, a probe or a kept process, oldest first. Each proof covers a way to shed the others. */
export function familyOf(table: Table, claim: DaemonClaim): ProcessInfo[] {
  const { owner, leader, since, known, secret } = claim;
  const seen = new Set(known.map(identityKey));
  const kernelSession = kernelSessionOf(table, claim);
  const family = new Map<number, ProcessInfo>();
  const spared = new Set<number>();
  const isProven = (candidate: ProcessInfo): boolean =>
    seen.has(identityKey(candidate)) ||
    (!!candidate.mark && includes(owner, candidate.mark)) ||
    family.has(candidate.ppid) ||
    candidate.sid === kernelSession ||
    (!!secret && candidate.env[secret.name] === secret.value);

  for (const candidate of [...table.values()].filter(({ start }) => start >= since).sort(oldestFirst)) {
    if (sameProcess(candidate, leader)) family.set(candidate.pid, candidate);
    // In the middle of an exec its variables can't be read, and they may have been its only proof.
    else if (candidate.midExec && claim.spares(candidate)) spared.add(candidate.pid);
    else if (!isProven(candidate)) continue;
    else if (belongsElsewhere(candidate, claim) || spared.has(candidate.ppid) || claim.spares(candidate)) {
      spared.add(candidate.pid);
    } else family.set(candidate.pid, candidate);
  }
  return [...family.values()];
}
