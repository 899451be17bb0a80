import { leastOf, UNLIMITED } from '../limits/breach.js';
import { containFault } from '../log/faults.js';
import { trace } from '../log/trace.js';
import type { Survey } from '../ownership/census.js';
import type { DaemonClaim } from '../ownership/claims.js';
import type { Participant, Wish } from '../ownership/engine.js';
import type { Presence } from '../ownership/evidence.js';
import { readMark } from '../ownership/marks.js';
import { includes, type Owner } from '../ownership/owner.js';
import { matchSpare } from '../ownership/spare.js';
import { identityOf, isAlive, sameProcess } from '../platform/processes.js';
import { SUPERVISOR_TITLE } from '../platform/title.js';
import type { Usage } from '../platform/types.js';
import { formatSize } from '../text/units.js';
import { deadlineOf, isWeighed, type Ruling, ruleOnKept, ruleOnLingering } from './review.js';
import { stopKept } from './stop.js';
import { containedAs, type KeptEntry, type KeptStore, ownerOf } from './store.js';

/** Evidence is read ten times in a linger period, within these bounds. Where it comes from lsof, it is dear. */
const WEIGH_MS = { least: 100, most: 15_000 } as const;

/** An entry whose process lives and is never found has been given to another owner. */
const MOST_EMPTY_PASSES = 20;

function claimOf({ record, family, rules }: KeptEntry): DaemonClaim {
  const { process: first, detached, since, known, stay, session, secret } = record;
  const isSpared = stay.kind === 'spared';
  return {
    kind: 'daemon',
    owner: ownerOf(record),
    leader: detached ? first : undefined,
    since,
    known: [first, ...known, ...family],
    adopted: true,
    takenFrom: isSpared ? undefined : (session ?? undefined),
    secret,
    spares(candidate): boolean {
      if (sameProcess(candidate, first)) return false;
      // Any `berth` command may have started the supervisor, and `berth keep` a command with an entry of its own.
      if (candidate.argv[0] === SUPERVISOR_TITLE) return true;
      if (secret && (candidate.env[secret.name] ?? secret.value) !== secret.value) return true;
      // What it has started for everybody, such as a key agent, has left its kernel session.
      return !isSpared && candidate.sid === candidate.pid && !!matchSpare(candidate, rules);
    },
  };
}

function describeCap(caps: Usage, kind: keyof Usage): string {
  return `it reached its ${kind === 'memory' ? `memory cap of ${formatSize(caps.memory)}` : `task cap of ${caps.tasks}`}`;
}

/** The part in a pass of what has outlived its session: it stays under its caps, and goes when its reason does. */
export class KeptParticipant implements Participant {
  #weighedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly store: KeptStore,
    private readonly sessions: () => readonly Presence[],
  ) {}

  claims(): DaemonClaim[] {
    return this.store.all.map(claimOf);
  }

  remember({ judgement }: Survey): void {
    for (const entry of this.store.all) entry.family = judgement.familyOf(ownerOf(entry.record));
  }

  poll(): Wish {
    const watched = this.store.all.filter(({ record }) => record.stay.kind !== 'spared' || record.state === 'stopping');
    if (watched.length === 0) return { urgency: 'none' };
    const pollInMs = Math.min(this.#untilDeadline(), this.#untilWeighing());
    return pollInMs <= 0 ? { urgency: 'stopping' } : { urgency: 'resting', pollInMs };
  }

  act(survey: Survey): Usage {
    const { store } = this;
    const sessions = this.sessions();
    const headrooms = store.all.map((entry) =>
      containFault('looking after a kept process', () => this.#tend(entry, sessions, survey)),
    );
    if (this.#untilWeighing() <= 0 || this.#untilDeadline() <= 0) this.#weigh(sessions, survey);
    return leastOf(headrooms.map((headroom) => headroom ?? UNLIMITED));
  }

  #staying(): KeptEntry[] {
    return this.store.all.filter(({ record }) => record.state === 'staying');
  }

  #untilDeadline(): number {
    const deadlines = this.#staying().flatMap(({ record }) => deadlineOf(record.stay) ?? []);
    return Math.min(...deadlines) - this.store.options.engine.clock.now();
  }

  #untilWeighing(): number {
    const periods = this.#staying().flatMap(({ record: { stay } }) =>
      stay.kind === 'lingering' ? [stay.lingerMs] : [],
    );
    if (periods.length === 0) return Number.POSITIVE_INFINITY;
    const intervalMs = Math.min(WEIGH_MS.most, Math.max(WEIGH_MS.least, Math.min(...periods) / 10));
    return this.#weighedAt + intervalMs - this.store.options.engine.clock.elapsed();
  }

  #weigh(sessions: readonly Presence[], survey: Survey): void {
    const { source, clock } = this.store.options.engine;
    this.#weighedAt = clock.elapsed();
    const entries = this.#staying().filter(({ record }) => isWeighed(record.stay));
    if (entries.length === 0) return;
    const servers = source.servers?.(entries.flatMap(({ family }) => family.map(({ pid }) => pid))) ?? new Map();
    for (const [entry, ruling] of ruleOnLingering(entries, servers, sessions, survey.at)) this.#carryOut(entry, ruling);
  }

  #carryOut(entry: KeptEntry, ruling: Ruling): void {
    const { record } = entry;
    trace('rule on a kept process', { mark: record.mark, stay: record.stay.kind, ruling: ruling.do });
    if (ruling.do === 'stop') void stopKept(this.store, entry, ruling.reason);
    else this.store.update(entry, { stay: ruling.stay, reason: ruling.reason });
  }

  #tend(entry: KeptEntry, sessions: readonly Presence[], survey: Survey): Usage | undefined {
    const { store } = this;
    const { engine, containment } = store.options;
    const { record, family } = entry;
    if (record.state === 'stopping') {
      if (!engine.reaper.isStopping(ownerOf(record))) void stopKept(store, entry, record.reason);
      return undefined;
    }
    entry.emptyPasses = family.length > 0 ? 0 : entry.emptyPasses + 1;
    if (family.length === 0) return void this.#forgetIfGone(entry, survey);
    this.#recordFamily(entry);
    if (isWeighed(record.stay)) this.#confineStrays(entry);
    const ruling = ruleOnKept(record, sessions, survey.at);
    if (ruling) this.#carryOut(entry, ruling);
    const contained = containedAs(record);
    if (!contained) return undefined;
    const { passed, headroom } = containment.inspectBroker(contained, family);
    if (passed) void stopKept(store, entry, describeCap(contained.terms, passed), true);
    return headroom;
  }

  /** The record names what a mark would not find again, and a living process to stand for the rest. */
  #recordFamily(entry: KeptEntry): void {
    const { record, family } = entry;
    const known = family.filter(({ mark }) => !mark || !includes(ownerOf(record), mark)).map(identityOf);
    const heir = family.some((member) => sameProcess(member, record.process)) ? undefined : family[0];
    // A spared daemon's children are the user's jobs, which it does not stand for once it has gone.
    if (heir && record.stay.kind === 'spared') this.store.remove(entry);
    else this.store.update(entry, heir ? { known, process: identityOf(heir), detached: false } : { known });
  }

  /**
   * A crash between the record and the marking, or a fork in that moment, leaves a process that is only marked as freed.
   * What that process forks and leaves between two passes would be nobody's, and stay for ever.
   */
  #confineStrays(entry: KeptEntry): void {
    const { source } = this.store.options.engine;
    const isOnlyFreed = (mark: Owner | undefined): boolean => mark?.kind === 'kept' && mark.mark === undefined;
    // The mark is read again, because `berth keep` may have given the process one of its own since the survey.
    const strays = entry.family.filter(({ pid, mark }) => isOnlyFreed(mark) && isOnlyFreed(readMark(source, pid)));
    if (strays.length > 0) this.store.confine(entry, strays);
  }

  #forgetIfGone(entry: KeptEntry, { still }: Survey): void {
    const { store } = this;
    const { engine, containment } = store.options;
    const { record } = entry;
    // A process that forks and exits can slip through one scan, and one that has just started may not be in it yet.
    const mayBeNew = entry.emptyPasses <= MOST_EMPTY_PASSES && isAlive(record.process, engine.source);
    if (mayBeNew || (entry.emptyPasses === 1 && !still)) {
      engine.wake();
      return;
    }
    const contained = containedAs(record);
    const enforced = contained && containment.capEnforcedOn(contained);
    if (contained && enforced === 'memory') {
      const reason = describeCap(contained.terms, enforced);
      store.log(record, { event: 'capped', reason, message: `capped ${record.name}: ${reason}` });
    } else if (record.stay.kind !== 'spared') {
      store.log(record, { event: 'ended', message: `${record.name} (pid ${record.process.pid}) ended by itself` });
    }
    store.remove(entry);
  }
}
