import type { Claim } from './claims.js';
import { familyOf } from './families.js';
import { type DaemonOwner, type Owner, ownerKey } from './owner.js';
import { judgeSessions, type Member, type Verdict } from './session-verdicts.js';
import type { ProcessInfo, Table } from './table.js';

/** A process that a stop may signal. One that `relays` exits when its child does, and must pass that status on. */
export interface Condemned {
  process: ProcessInfo;
  relays: boolean;
  /** The call that started it, if one did. */
  call?: number;
}

/** Whose each process is, decided from the table and the claims alone. It reads nothing and changes nothing. */
export class Judgement {
  /** By pid, for the processes that have to do with a session. */
  readonly verdicts: ReadonlyMap<number, Verdict>;
  readonly #bySession = new Map<string, Verdict[]>();
  readonly #families = new Map<string, ProcessInfo[]>();
  readonly #inFamilies = new Set<number>();

  constructor(table: Table, claims: readonly Claim[]) {
    const takenFrom = new Map<number, string>();
    for (const claim of claims.filter((one) => one.kind === 'daemon')) {
      const family = familyOf(table, claim);
      this.#families.set(ownerKey(claim.owner), family);
      for (const { pid } of family) {
        this.#inFamilies.add(pid);
        if (claim.takenFrom) takenFrom.set(pid, claim.takenFrom);
      }
    }
    const sessions = claims.filter((claim) => claim.kind === 'session');
    this.verdicts = judgeSessions(table, sessions, takenFrom);
    for (const { id } of sessions) this.#bySession.set(id, []);
    for (const verdict of this.verdicts.values()) this.#bySession.get(verdict.session)?.push(verdict);
  }

  concerns(pid: number): boolean {
    return this.verdicts.has(pid) || this.inFamily(pid);
  }

  /** Whether the process goes with some broker, probe or kept process. */
  inFamily(pid: number): boolean {
    return this.#inFamilies.has(pid);
  }

  verdictsOf(session: string): readonly Verdict[] {
    return this.#bySession.get(session) ?? [];
  }

  membersOf(session: string): Member[] {
    return this.verdictsOf(session).filter((verdict) => verdict.role === 'member');
  }

  familyOf(owner: DaemonOwner): readonly ProcessInfo[] {
    return this.#families.get(ownerKey(owner)) ?? [];
  }

  /** The processes that stopping this owner may signal. The reaper signals no others. */
  condemned(owner: Owner): Condemned[] {
    switch (owner.kind) {
      case 'session':
        return this.verdictsOf(owner.session).flatMap((verdict): Condemned[] => {
          if (verdict.role === 'agent') return [{ process: verdict.process, relays: false }];
          return verdict.role === 'member' ? [verdict] : [];
        });
      case 'call':
        return this.membersOf(owner.session).filter(({ call }) => call === owner.call);
      default:
        if (owner.mark === undefined) return [];
        return this.familyOf(owner).map((member) => ({ process: member, relays: false }));
    }
  }
}
