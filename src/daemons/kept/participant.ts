import { containFault } from '../../base/log/faults.js';
import { trace } from '../../base/log/trace.js';
import { formatSize } from '../../base/text/units.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import { leastOf, UNLIMITED } from '../../engine/containment/breach.js';
import type { Participant, Wish } from '../../engine/engine.js';
import type { Presence } from '../../engine/evidence.js';
import { readMark } from '../../engine/marks.js';
import { includes, type Owner, sessionOwner } from '../../engine/owner.js';
import { matchSpare } from '../../engine/spare.js';
import { identityOf, isAlive, sameProcess } from '../../system/processes.js';
import { SUPERVISOR_TITLE } from '../../system/title.js';
import type { Usage } from '../../system/types.js';
import { REST_MS, SAMPLE_MS } from './activity.js';
import { deadlineOf, historyOf, isLeftover } from './record.js';
import { reviewLeftovers, stayOf } from './review.js';
import { stopKept } from './stop.js';
import { containedAs, type KeptEntry, type KeptStore, ownerOf } from './store.js';
import { ruleOnKept } from './terms.js';

/** Leftovers are looked at ten times in a linger period, within these bounds. macOS forgets a connection in 30 s. */
const LOOK_MS = { least: 100, most: 15_000 } as const;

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
    takenFrom: session ?? undefined,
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
  #lookedAt = Number.NEGATIVE_INFINITY;
  readonly #firstLookedAt = new WeakMap<KeptEntry, number>();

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
    this.store.followClock();
    const watched = this.store.all.filter(({ record }) => record.stay.kind !== 'spared' || record.state === 'stopping');
    if (watched.length === 0) return { urgency: 'none' };
    const pollInMs = Math.min(this.#untilDeadline('kept'), this.#untilLook());
    return pollInMs <= 0 ? { urgency: 'stopping' } : { urgency: 'resting', pollInMs };
  }

  act(survey: Survey): Usage {
    const { store } = this;
    store.followClock();
    const sessions = this.sessions();
    const headrooms = store.all.map((entry) =>
      containFault('looking after a kept process', () => this.#tend(entry, sessions, survey)),
    );
    if (this.#untilLook() <= 0) this.#review(sessions, survey);
    return leastOf(headrooms.map((headroom) => headroom ?? UNLIMITED));
  }

  tidy({ table }: Survey): void {
    this.store.activity.forgetEnded(table);
  }

  #staying(): KeptEntry[] {
    return this.store.all.filter(({ record }) => record.state === 'staying');
  }

  #untilDeadline(of: 'kept' | 'leftovers'): number {
    const stays = this.#staying().map(({ record }) => record.stay);
    const deadlines = stays.flatMap((stay) => (isLeftover(stay) === (of === 'leftovers') && deadlineOf(stay)) || []);
    return Math.min(...deadlines) - this.store.options.engine.clock.now();
  }

  #untilLook(): number {
    const periods = this.#staying().flatMap(({ record: { stay } }) =>
      isLeftover(stay) ? stay.lingerMs || Number.POSITIVE_INFINITY : [],
    );
    if (periods.length === 0) return Number.POSITIVE_INFINITY;
    const intervalMs = Math.min(LOOK_MS.most, Math.max(LOOK_MS.least, Math.min(...periods) / 10));
    const sinceLookMs = this.store.options.engine.clock.elapsed() - this.#lookedAt;
    return Math.min(intervalMs - sinceLookMs, Math.max(this.#untilDeadline('leftovers'), SAMPLE_MS - sinceLookMs));
  }

  /** What is being stopped is no client to count. */
  #leaving({ judgement }: Survey): number[] {
    const { reaper } = this.store.options.engine;
    const members = [...judgement.verdicts.values()].filter(
      ({ role, session }) => role === 'member' && reaper.isStopping(sessionOwner(session)),
    );
    const stopping = this.store.all.filter(({ record }) => record.state === 'stopping');
    return [...members.map((member) => member.process), ...stopping.flatMap(({ family }) => family)].map(
      ({ pid }) => pid,
    );
  }

  #review(sessions: readonly Presence[], survey: Survey): void {
    const { store } = this;
    const { engine } = store.options;
    this.#lookedAt = engine.clock.elapsed();
    const leftovers = this.#staying().flatMap((entry) => {
      const { stay, workspace } = entry.record;
      if (!isLeftover(stay) || entry.family.length === 0) return [];
      return { ...stay, entry, workspace, processes: entry.family, history: historyOf(stay, survey.at) };
    });
    if (leftovers.length === 0) return;
    const inside = new Set([
      ...leftovers.flatMap(({ processes }) => processes.map(({ pid }) => pid)),
      ...this.#leaving(survey),
    ]);
    const servers = engine.source.servers?.([...inside]) ?? new Map();
    for (const reviewed of reviewLeftovers(leftovers, {
      engine,
      activity: store.activity,
      sessions,
      inside,
      servers,
    })) {
      const { leftover, fate } = reviewed;
      const { entry } = leftover;
      const since = this.#firstLookedAt.get(entry) ?? this.#lookedAt;
      this.#firstLookedAt.set(entry, since);
      trace('review a leftover', { mark: entry.record.mark, fate: fate.do });
      if (fate.do === 'linger' || fate.do === 'finish')
        store.update(entry, { stay: stayOf(reviewed, fate), reason: fate.reason });
      // A supervisor that has only just taken a record over has yet to see whether it is at work.
      else if (fate.do === 'stop' && this.#lookedAt - since >= REST_MS.other) void stopKept(store, entry, fate.reason);
    }
  }

  #tend(entry: KeptEntry, sessions: readonly Presence[], survey: Survey): Usage | undefined {
    const { store } = this;
    const { engine, containment } = store.options;
    const { record, family } = entry;
    if (record.state === 'stopping') {
      if (!engine.reaper.isStopping(ownerOf(record))) void stopKept(store, entry, record.reason);
    } else {
      entry.emptyPasses = family.length > 0 ? 0 : entry.emptyPasses + 1;
      if (family.length === 0) return void this.#forgetIfGone(entry, survey);
      this.#recordFamily(entry);
      if (isLeftover(record.stay)) this.#confineStrays(entry);
      const ruling = ruleOnKept(record, sessions, survey.at);
      if (ruling && 'stop' in ruling) void stopKept(store, entry, ruling.stop);
      else if (ruling) store.update(entry, ruling);
    }
    // A stop under way is still under the caps, since a save may put off KILL for a minute.
    const contained = containedAs(record);
    if (!contained) return undefined;
    const { passed, headroom } = containment.inspectDaemon(contained, family);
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
