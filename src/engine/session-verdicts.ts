import { isOwnHelper, SUPERVISOR_TITLE } from '../system/anchor.js';
import { identityKey, sameProcess } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import type { SessionClaim } from './claims.js';
import { parseStoredCall, storedCall } from './marks.js';
import { rulesFor } from './own-programs.js';
import { callOf, isSessionOwner, sessionOf } from './owner.js';
import { matchSpare, multiplexersOf } from './spare.js';
import type { SpareRule } from './spare-list.js';
import { type ProcessInfo, parentIn, type Table } from './table.js';

type Proof = 'tag' | 'cgroup' | 'ancestry' | 'marker';

export type Verdict = { process: ProcessInfo; session: string } & (
  | { role: 'agent' | 'launcher' }
  /** A member that `relays` is a call's wrapper or the agent's starter: it exits when its child does, with that status. */
  | { role: 'member'; call: number | undefined; proof: Proof; relays: boolean }
  /** `why` is absent where the process only follows its parent. It is `settled` once the ledger has it. */
  | { role: 'spared'; why?: string; settled: boolean }
  /** The process names a session but is not proven to be its own, so it is reported and left alone. */
  | { role: 'suspect'; why: string }
);

export type Member = Extract<Verdict, { role: 'member' }>;

interface Evidence {
  session: string;
  call: number | undefined;
  proof: Proof;
}

// Matching the list is the dearest step, and a process's argv array is replaced whenever it is read again.
const matches = new WeakMap<readonly string[], { rules: readonly SpareRule[]; label: string | undefined }>();

function reasonToSpare(candidate: ProcessInfo, claim: SessionClaim): string | undefined {
  let match = matches.get(candidate.argv);
  if (match?.rules !== claim.rules) {
    match = { rules: claim.rules, label: matchSpare(candidate, rulesFor(candidate, claim))?.label };
    matches.set(candidate.argv, match);
  }
  if (match.label) return match.label;
  const inAnother = multiplexersOf(candidate.env).some((multiplexer) => !claim.multiplexers.includes(multiplexer));
  return inAnother ? 'job of a terminal multiplexer' : undefined;
}

/** Whether the process is marked as no session's: it is kept, or a broker's or a probe's. */
function isReleased({ mark, group }: ProcessInfo): boolean {
  const owner = mark ?? group?.owner;
  return !!owner && !isSessionOwner(owner);
}

/** Besides the agent, a launcher starts only its own helpers, which bear no name until they have run their program. */
function isLaunchersHelper(candidate: ProcessInfo, parent: ProcessInfo | undefined, claim: SessionClaim): boolean {
  const agentIsNamed = !sameProcess(claim.agent, claim.launcher);
  return agentIsNamed && sameProcess(parent, claim.launcher) && !sameProcess(candidate, claim.starter);
}

/** Until the launcher has named its agent, an agent whose variables macOS hides, such as a shell, has no verdict. */
function isUnderUnnamedAgent(table: Table, candidate: ProcessInfo, claim: SessionClaim): boolean {
  if (!sameProcess(claim.agent, claim.launcher)) return false;
  // A set ends the walk even where reused pids make the table seem to have a cycle.
  const line = new Set([candidate]);
  for (const one of line) line.add(parentIn(table, one) ?? one);
  return [...line].some((one) => sameProcess(one, claim.launcher));
}

/** Once a call has returned, an orphan with its marker may as well come from a process that was freed from that call. */
function mayComeFromFreed(candidate: ProcessInfo, { call }: Evidence, claim: SessionClaim): boolean {
  return claim.kept.some(
    (kept) => kept.call === storedCall(call) && kept.after !== undefined && candidate.start > kept.after,
  );
}

/**
 * Decides which session each process has to do with, and in what role. A process without a verdict is no session's.
 * `takenFrom` names, by pid, the session that a kept process has been taken from.
 */
export function judgeSessions(
  table: Table,
  claims: readonly SessionClaim[],
  takenFrom: ReadonlyMap<number, string>,
): Map<number, Verdict> {
  const claimsById = new Map(claims.map((claim) => [claim.id, claim]));
  const claimNamed = (id: string | undefined): SessionClaim | undefined => claimsById.get(id ?? '');
  const verdicts = new Map<number, Verdict>();
  const remembered = new Map<number, Evidence>();
  const find = (identity: Identity | null): ProcessInfo | undefined => {
    const found = identity ? table.get(identity.pid) : undefined;
    return sameProcess(found, identity) ? found : undefined;
  };

  // The ledger's own word comes first, and the later loops win: an agent is its session's, whoever else names it.
  for (const { id: session, known, kept } of claims) {
    for (const entry of known.filter(find)) {
      remembered.set(entry.pid, { session, call: parseStoredCall(entry.call), proof: 'ancestry' });
    }
    for (const found of kept.map(find)) {
      if (found) verdicts.set(found.pid, { process: found, session, role: 'spared', settled: true });
    }
  }
  for (const role of ['launcher', 'agent'] as const) {
    for (const claim of claims) {
      const found = find(claim[role]);
      if (!found || (role === 'agent' && sameProcess(found, claim.launcher))) continue;
      verdicts.set(found.pid, { process: found, session: claim.id, role });
    }
  }

  function evidenceFor(candidate: ProcessInfo, above: Verdict | undefined): Evidence | undefined {
    const { mark, group, env } = candidate;
    const hasOwnedParent = above?.role === 'member' || above?.role === 'agent';
    // A crash in the middle of an admission leaves an agent's children with the marks of the session that started it.
    const parentsClaim = hasOwnedParent ? claimNamed(above.session) : undefined;
    const isCurrent = (named: SessionClaim): boolean => !parentsClaim || named.since >= parentsClaim.since;
    const tagged = claimNamed(sessionOf(mark));
    if (tagged && isCurrent(tagged)) return { session: tagged.id, call: callOf(mark), proof: 'tag' };
    const grouped = claimNamed(sessionOf(group?.owner));
    if (grouped && isCurrent(grouped)) return { session: grouped.id, call: callOf(group?.owner), proof: 'cgroup' };
    const markedCall = parseStoredCall(env.BERTH_CALL);
    let seen = remembered.get(candidate.pid);
    if (hasOwnedParent && (seen?.session !== above.session || seen.call === undefined)) {
      seen = { session: above.session, call: above.role === 'member' ? above.call : undefined, proof: 'ancestry' };
    }
    if (seen) return seen.session === env.BERTH_SESSION ? { ...seen, call: markedCall ?? seen.call } : seen;
    const marked = claimNamed(env.BERTH_SESSION);
    return marked && { session: marked.id, call: markedCall, proof: 'marker' };
  }

  function decideReleased(candidate: ProcessInfo, parent: ProcessInfo | undefined): Verdict | undefined {
    // The process freed itself, or was forked while its parent was being moved, and is still under the session's caps.
    const holder = claimNamed(sessionOf(candidate.group?.owner));
    if (holder) return { process: candidate, session: holder.id, role: 'spared', settled: false };
    // This verdict is only for the report, of a daemon that was forked from a client which had been spared already.
    const origin = parent && isReleased(parent) ? undefined : claimNamed(candidate.env.BERTH_SESSION);
    return origin && { process: candidate, session: origin.id, role: 'spared', settled: true };
  }

  function decide(candidate: ProcessInfo, parent: ProcessInfo | undefined): Verdict | undefined {
    const { pid, mark, group, env, argv } = candidate;
    const above = parent && verdicts.get(parent.pid);
    // Most of the table shows no sign of Berth, and every pass judges all of it.
    if (!above && !mark && !group && !env.BERTH_SESSION && !remembered.has(pid)) return undefined;
    if (isOwnHelper(argv) || argv[0] === SUPERVISOR_TITLE) return undefined;
    if (isReleased(candidate)) return decideReleased(candidate, parent);
    const evidence = evidenceFor(candidate, above);
    const claim = claimNamed(evidence?.session);
    if (!evidence || !claim) {
      const session = sessionOf(mark);
      const why = 'it carries the tag of a session that is not on record';
      return session === undefined ? undefined : { process: candidate, session, role: 'suspect', why };
    }
    if (candidate.start < claim.since || isLaunchersHelper(candidate, parent, claim)) return undefined;
    const subject = { process: candidate, session: claim.id };
    const spared = (why?: string): Verdict => ({ role: 'spared', why, settled: false, ...subject });
    if (takenFrom.get(pid) === claim.id) return spared();
    // A released parent that is older than the session is only the subreaper that adopted an orphan.
    if (parent && parent.start >= claim.since && (above ? above.role === 'spared' : isReleased(parent)))
      return spared();

    const byMarker = evidence.proof === 'marker';
    // An editor or a service manager can pass a copy of the environment on to processes of the user's own.
    if (byMarker && claim.tagged) return { role: 'suspect', why: 'only its environment names the session', ...subject };
    const hasStrangeParent = byMarker && parent && parent.pid !== 1 && above?.role !== 'launcher';
    if (hasStrangeParent && !isUnderUnnamedAgent(table, candidate, claim)) {
      return spared('started by a process outside the session');
    }
    const why = reasonToSpare(candidate, claim);
    if (why) return spared(why);
    if (byMarker && mayComeFromFreed(candidate, evidence, claim))
      return spared('it may come from a kept or spared process');
    const wrapped = claim.wrappers.get(identityKey(candidate));
    const relays = wrapped !== undefined || sameProcess(candidate, claim.starter);
    return { role: 'member', call: wrapped ?? evidence.call, proof: evidence.proof, relays, ...subject };
  }

  const decided = new Set(verdicts.keys());
  for (const start of table.values()) {
    // Parents are decided first, and without recursion, since a runaway can be thousands deep.
    const chain: ProcessInfo[] = [];
    for (let next: ProcessInfo | undefined = start; next && !decided.has(next.pid); next = parentIn(table, next)) {
      decided.add(next.pid);
      chain.push(next);
    }
    for (const candidate of chain.reverse()) {
      const verdict = decide(candidate, parentIn(table, candidate));
      if (verdict) verdicts.set(candidate.pid, verdict);
    }
  }
  return verdicts;
}
