import { trace } from '../../base/log/trace.js';
import type { Survey } from '../../engine/census.js';
import type { StopAction } from '../../engine/enforcer.js';
import { sessionOwner } from '../../engine/owner.js';
import { REST_MS, SAMPLE_MS } from './activity.js';
import { deadlineOf, historyOf, isLeftover, type LeftoverStay } from './record.js';
import { reviewLeftovers, stayOf, takeReadings } from './review.js';
import type { KeptEntry, KeptStore } from './store.js';

/** Leftovers are reviewed ten times in a linger period, within these bounds. macOS forgets a connection in 30 s. */
const REVIEW_MS = { least: 100, most: 15_000 } as const;

/** Reviews the leftovers that linger or are finishing, until nobody needs them. */
export class LingerWatch {
  #reviewedAt = Number.NEGATIVE_INFINITY;
  readonly #firstReviewedAt = new WeakMap<KeptEntry, number>();

  constructor(private readonly store: KeptStore) {}

  dueInMs(): number {
    const stays = this.#lingering().map(({ stay }) => stay);
    if (stays.length === 0) return Number.POSITIVE_INFINITY;
    const { clock } = this.store.engine;
    const shortestMs = Math.min(...stays.map(({ lingerMs }) => lingerMs || Number.POSITIVE_INFINITY));
    const intervalMs = Math.min(REVIEW_MS.most, Math.max(REVIEW_MS.least, shortestMs / 10));
    const deadlineInMs = Math.min(...stays.flatMap((stay) => deadlineOf(stay) ?? [])) - clock.now();
    const sinceMs = clock.elapsed() - this.#reviewedAt;
    return Math.min(intervalMs - sinceMs, Math.max(deadlineInMs, SAMPLE_MS - sinceMs));
  }

  review(survey: Survey): StopAction[] {
    if (this.dueInMs() > 0) return [];
    const { store } = this;
    this.#reviewedAt = store.engine.clock.elapsed();
    const leftovers = this.#lingering().flatMap(({ entry, stay }) => {
      const { record, family: processes } = entry;
      if (processes.length === 0) return [];
      return { ...stay, entry, workspace: record.workspace, processes, history: historyOf(stay, survey.at) };
    });
    if (leftovers.length === 0) return [];
    const own = leftovers.flatMap(({ processes }) => processes.map(({ pid }) => pid));
    const readings = takeReadings(store, new Set([...own, ...this.#leaving(survey)]));
    return reviewLeftovers(leftovers, readings).flatMap((reviewed) => {
      const { leftover, fate } = reviewed;
      const { entry } = leftover;
      const since = this.#firstReviewedAt.get(entry) ?? this.#reviewedAt;
      this.#firstReviewedAt.set(entry, since);
      trace('review a leftover', { mark: entry.record.mark, fate: fate.do });
      if (fate.do === 'linger' || fate.do === 'finish')
        store.update(entry, { stay: stayOf(reviewed, fate), reason: fate.reason });
      // A supervisor that has only just taken a record over has yet to see whether it is at work.
      return fate.do === 'stop' && this.#reviewedAt - since >= REST_MS.other ? store.stopAction(entry, fate.cause) : [];
    });
  }

  #lingering(): { entry: KeptEntry; stay: LeftoverStay }[] {
    return this.store.all.flatMap((entry) => {
      const { state, stay } = entry.record;
      return state === 'staying' && isLeftover(stay) ? { entry, stay } : [];
    });
  }

  /** What is being stopped is no client to count. */
  #leaving({ judgement }: Survey): number[] {
    const { enforcer } = this.store.engine;
    const members = [...judgement.verdicts.values()]
      .filter(({ role, session }) => role === 'member' && enforcer.isStopping(sessionOwner(session)))
      .map((member) => member.process);
    const stopping = this.store.all.filter(({ record }) => record.state === 'stopping');
    return [...members, ...stopping.flatMap(({ family }) => family)].map(({ pid }) => pid);
  }
}
