import { isOwnHelper } from '../platform/anchor.js';
import type { ProcessInfo } from '../platform/table.js';
import { RELEASED } from '../platform/tag.js';
import { SUPERVISOR_TITLE } from '../platform/title.js';
import type { Identity, Tag } from '../platform/types.js';
import { gatesOf, matchSpare } from './spare.js';
import type { SpareRule } from './spare-list.js';

/** What the ledger says of one session. */
export interface Claim {
  id: string;
  agent: Identity;
  /** `berth run`, which waits for the agent and reports. */
  launcher: Identity | null;
  /** The process that the launcher started, where that one only starts the real agent. */
  starter?: Identity | null;
  /** No process that started before this can be the session's. */
  since: number;
  /** Whether its processes inherit a tag. If so, an environment marker alone proves nothing. */
  tagged: boolean;
  gates: readonly string[];
  kept: readonly (Identity & { call?: number; after?: number })[];
  /** Processes seen to be the session's that carry no mark of it. */
  known: readonly (Identity & { call: number })[];
  /** The call that each running wrapper serves, by pid. */
  wrappers: ReadonlyMap<number, number>;
  rules: readonly SpareRule[];
}

export type Proof = 'tag' | 'cgroup' | 'ancestry' | 'marker';

export type Verdict = { process: ProcessInfo; session: string } & (
  | { role: 'agent' | 'launcher' }
  | { role: 'member'; call: number; proof: Proof }
  /** `why` is absent where the process only follows its parent. `settled` once the ledger has it. */
  | { role: 'spared'; why?: string; settled: boolean }
  /** Names a session but is not proven to be its own, so it is reported and left alone. */
  | { role: 'suspect'; why: string }
);

interface Evidence extends Tag {
  proof: Proof;
}

/** The session and call that a cgroup's path names. */
export function groupOwner(path: string | undefined): Tag | undefined {
  const [, kept, session, call] =
    /\/(?:(kept)|agents|work\/tree-\w+)\/session-(\w{7})(?:\/call-(\d+))?/.exec(path ?? '') ?? [];
  return session === undefined ? undefined : { session: kept ? RELEASED : session, call: Number(call ?? 0) };
}

// Matching the list is the dearest step, and a process's argv array is replaced whenever it is read again.
const matches = new WeakMap<readonly string[], { rules: readonly SpareRule[]; label: string | undefined }>();

function reasonToSpare(process: ProcessInfo, claim: Claim): string | undefined {
  let match = matches.get(process.argv);
  if (match?.rules !== claim.rules) {
    match = { rules: claim.rules, label: matchSpare(process, claim.rules)?.label };
    matches.set(process.argv, match);
  }
  if (match.label) return match.label;
  return gatesOf(process.env).some((gate) => !claim.gates.includes(gate)) ? 'job of a terminal multiplexer' : undefined;
}

/**
 * Decides whose each process is, from the table and the ledger alone. A process without a verdict is nobody's.
 * Only an `agent` or a `member` may ever be signalled, and only when its own session or call is being stopped.
 */
export function judge(table: ReadonlyMap<number, ProcessInfo>, claims: readonly Claim[]): Map<number, Verdict> {
  const byId = new Map(claims.map((claim) => [claim.id, claim]));
  const verdicts = new Map<number, Verdict>();
  const remembered = new Map<number, Evidence>();
  const live = (identity: Identity | null): ProcessInfo | undefined => {
    const process = identity ? table.get(identity.pid) : undefined;
    return process?.start === identity?.start ? process : undefined;
  };

  // The ledger's own word comes first, and the later loops win: an agent is its session's, whoever else names it.
  for (const { id: session, known, kept } of claims) {
    for (const { call, ...identity } of known)
      if (live(identity)) remembered.set(identity.pid, { session, call, proof: 'ancestry' });
    for (const process of kept.map(live))
      if (process) verdicts.set(process.pid, { process, session, role: 'spared', settled: true });
  }
  for (const role of ['launcher', 'agent'] as const) {
    for (const claim of claims) {
      const process = live(claim[role]);
      if (!process || (role === 'agent' && process === live(claim.launcher))) continue;
      verdicts.set(process.pid, { process, session: claim.id, role });
    }
  }

  const released = (process: ProcessInfo): boolean =>
    process.tag?.session === RELEASED || (!process.tag && groupOwner(process.cgroup)?.session === RELEASED);

  function evidenceFor(process: ProcessInfo, parent: ProcessInfo | undefined): Evidence | undefined {
    if (process.tag && byId.has(process.tag.session)) return { ...process.tag, proof: 'tag' };
    const group = groupOwner(process.cgroup);
    if (group && byId.has(group.session)) return { ...group, proof: 'cgroup' };
    const marker: Tag = { session: process.env.BERTH_SESSION ?? '', call: Number(process.env.BERTH_CALL) || 0 };
    const above = parent && verdicts.get(parent.pid);
    let seen = remembered.get(process.pid);
    if (above?.role === 'member' || above?.role === 'agent') {
      const call = above.role === 'member' ? above.call : 0;
      if (seen?.session !== above.session || seen.call === 0)
        seen = { session: above.session, call, proof: 'ancestry' };
    }
    if (seen) return seen.session === marker.session && marker.call ? { ...seen, call: marker.call } : seen;
    return byId.has(marker.session) ? { ...marker, proof: 'marker' } : undefined;
  }

  function decide(process: ProcessInfo, parent: ProcessInfo | undefined): Verdict | undefined {
    if (isOwnHelper(process.argv) || process.argv[0] === SUPERVISOR_TITLE) return undefined;
    if (released(process)) {
      // It freed itself, or was forked while its parent was being moved, and is still under the session's caps.
      const holder = byId.get(groupOwner(process.cgroup)?.session ?? '');
      if (holder) return { process, session: holder.id, role: 'spared', settled: false };
      // Only for the report: a daemon that was forked from a client which had been spared already.
      const origin = parent && released(parent) ? undefined : byId.get(process.env.BERTH_SESSION ?? '');
      return origin && { process, session: origin.id, role: 'spared', settled: true };
    }
    const evidence = evidenceFor(process, parent);
    const claim = evidence && byId.get(evidence.session);
    if (!claim) {
      const why = 'it carries the tag of a session that is not on record';
      return process.tag && { process, session: process.tag.session, role: 'suspect', why };
    }
    if (process.start < claim.since) return undefined;
    const base = { process, session: claim.id };
    const above = parent && verdicts.get(parent.pid);
    // Besides the agent, the launcher starts only its own helpers, which bear no name until they have run their program.
    const agentIsNamed = claim.agent.pid !== claim.launcher?.pid;
    if (agentIsNamed && parent && parent === live(claim.launcher) && process !== live(claim.starter ?? null))
      return undefined;
    // A released parent that is older than the session is only the subreaper that adopted an orphan.
    if (parent && parent.start >= claim.since && (above ? above.role === 'spared' : released(parent))) {
      return { ...base, role: 'spared', settled: false };
    }
    // An editor or a service manager can pass a copy of the environment on to processes of the user's own.
    if (evidence.proof === 'marker' && claim.tagged)
      return { ...base, role: 'suspect', why: 'only its environment names the session' };
    const outsider = evidence.proof === 'marker' && parent && parent.pid !== 1 && above?.role !== 'launcher';
    const why = outsider ? 'started by a process outside the session' : reasonToSpare(process, claim);
    // Once a call has returned, an orphan with its marker may as well come from a process that was freed from it.
    const freed = ({ call, after }: Claim['kept'][number]): boolean =>
      call === evidence.call && process.start > (after ?? Number.POSITIVE_INFINITY);
    if (!why && evidence.proof === 'marker' && claim.kept.some(freed)) {
      return { ...base, role: 'spared', why: 'it may come from a kept or spared process', settled: false };
    }
    if (why) return { ...base, role: 'spared', why, settled: false };
    return { ...base, role: 'member', call: claim.wrappers.get(process.pid) ?? evidence.call, proof: evidence.proof };
  }

  const decided = new Set(verdicts.keys());
  const parentOf = (process: ProcessInfo): ProcessInfo | undefined => {
    const parent = table.get(process.ppid);
    // A parent that is younger than its child is a reused pid.
    return parent && parent !== process && parent.start <= process.start ? parent : undefined;
  };
  for (const process of table.values()) {
    // Parents first, and without recursion, since a runaway can be thousands deep.
    const chain: ProcessInfo[] = [];
    for (let next: ProcessInfo | undefined = process; next && !decided.has(next.pid); next = parentOf(next)) {
      decided.add(next.pid);
      chain.push(next);
    }
    for (const one of chain.reverse()) {
      const verdict = decide(one, parentOf(one));
      if (verdict) verdicts.set(one.pid, verdict);
    }
  }
  return verdicts;
}

/** The processes that stopping a session, or one call of it, may signal. */
export function condemned(verdicts: Iterable<Verdict>, session: string, call?: number): Verdict[] {
  return [...verdicts].filter((verdict) => {
    if (verdict.session !== session) return false;
    return verdict.role === 'member'
      ? call === undefined || verdict.call === call
      : verdict.role === 'agent' && call === undefined;
  });
}
