import { isOwnHelper } from '../system/anchor.js';
import { identityKey, sameProcess } from '../system/processes.js';
import type { DaemonClaim } from './claims.js';
import { includes, ownerKey } from './owner.js';
import { indexChildren, oldestFirst, type ProcessInfo, type Table, withDescendants } from './table.js';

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

interface Index {
  children: Map<number, ProcessInfo[]>;
  /** The processes that bear each proof of whose they are. */
  bearers: Map<string, ProcessInfo[]>;
}

const indexes = new WeakMap<Table, Index>();

function indexOf(table: Table): Index {
  const known = indexes.get(table);
  if (known) return known;
  const index: Index = { children: indexChildren(table), bearers: new Map() };
  for (const one of table.values()) {
    const { sid, mark, env, midExec } = one;
    const proofs = [
      `sid ${sid}`,
      ...Object.values(env),
      ...(mark ? [ownerKey(mark)] : []),
      ...(midExec ? ['unread'] : []),
    ];
    for (const proof of proofs) {
      const bearers = index.bearers.get(proof) ?? [];
      index.bearers.set(proof, bearers);
      bearers.push(one);
    }
  }
  indexes.set(table, index);
  return index;
}

/** All that could bear on a claim. With hundreds of claims, none can afford to go through the whole table. */
function candidatesFor(table: Table, { owner, leader, known, secret }: DaemonClaim): ProcessInfo[] {
  const { children, bearers } = indexOf(table);
  const proofs = [ownerKey(owner), `sid ${leader?.pid}`, 'unread', ...(secret ? [secret.value] : [])];
  const named = [...known, ...(leader ? [leader] : [])].flatMap(({ pid }) => table.get(pid) ?? []);
  return withDescendants([...named, ...proofs.flatMap((proof) => bearers.get(proof) ?? [])], children);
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

  for (const candidate of candidatesFor(table, claim)
    .filter(({ start }) => start >= since)
    .sort(oldestFirst)) {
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
