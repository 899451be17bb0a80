import type { EnvSettings } from '../base/config/sections/env.js';
import type { Answer, Source } from './answer.js';
import { stillHold } from './freshness/stamps.js';
import { watchFiles } from './freshness/watch.js';
import type { ProbeTarget } from './probe/target.js';

const MAX_ENTRIES = 32;
const FIRST_PAUSE_MS = 30_000;
const LONGEST_PAUSE_MS = 600_000;

/** The wall clock, because time asleep counts towards an answer's age. */
export interface Dated {
  answer: Answer;
  askedAt: number;
}

export interface Lookup extends Dated {
  cached: boolean;
}

interface Entry {
  last?: Dated | undefined;
  flight?: Promise<Dated> | undefined;
  failures: number;
  unwatch?: (() => void) | undefined;
}

/** A quick failure is tried once more at the next launch. A hang costs too much for that. */
function pauseAfter(failures: number, { failure }: Answer): number {
  const steps = failures - (failure?.cause === 'timeout' ? 1 : 2);
  return steps < 0 ? 0 : Math.min(FIRST_PAUSE_MS * 2 ** steps, LONGEST_PAUSE_MS);
}

/** A launch with a short deadline must not pass its failure on to one that would have waited. */
function keyOf(target: ProbeTarget, { timeout }: EnvSettings): string {
  return JSON.stringify([target, timeout]);
}

/** Answers by target, in memory only, each checked against its files whenever it is used. */
export class AnswerCache {
  readonly #entries = new Map<string, Entry>();
  readonly #closing = new AbortController();

  constructor(readonly source: Source) {}

  /** `waited` is set once any probe under way is known to have begun after the caller came. */
  async get(target: ProbeTarget, settings: EnvSettings, waited: boolean = false): Promise<Lookup> {
    const entry = this.#entry(keyOf(target, settings));
    const { last, flight: earlier } = entry;
    const cached = last !== undefined && !entry.flight && (await this.#usable(entry, last, settings));
    if (!cached && entry.last === last) entry.flight ??= this.#ask(entry, target, settings);
    // While the files were checked, another caller may have begun or finished a newer probe.
    if (!cached && !entry.flight) return this.get(target, settings, waited);
    const dated = cached ? last : await (entry.flight as Promise<Dated>);
    // A probe that began before this caller came may have missed an edit that the caller has seen.
    if (earlier && !waited && !dated.answer.failure)
      return { ...(await this.get(target, settings, true)), cached: false };
    this.#watch(entry, target, settings);
    return { ...dated, cached };
  }

  /** Forgets every answer and failure. A probe under way still serves its callers, but nobody after them. */
  clear(): void {
    for (const entry of this.#entries.values()) entry.unwatch?.();
    this.#entries.clear();
  }

  close(): void {
    this.#closing.abort();
    this.clear();
  }

  #entry(key: string): Entry {
    const entry = this.#entries.get(key) ?? { failures: 0 };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    for (const [oldest, { unwatch }] of this.#entries) {
      if (this.#entries.size <= MAX_ENTRIES) break;
      unwatch?.();
      this.#entries.delete(oldest);
    }
    return entry;
  }

  /** A failure is repeated, with its notice, only during the pause, which an edit ends. */
  async #usable(entry: Entry, { answer, askedAt }: Dated, settings: EnvSettings): Promise<boolean> {
    const age = Date.now() - askedAt;
    const life = answer.failure ? pauseAfter(entry.failures, answer) : settings.max_age || Number.POSITIVE_INFINITY;
    if (answer.instant || age < 0 || age >= life || (answer.uncacheable && !answer.failure)) return false;
    return stillHold(answer.stamps);
  }

  async #ask(entry: Entry, target: ProbeTarget, settings: EnvSettings): Promise<Dated> {
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const timer = setTimeout(abort, settings.timeout);
    this.#closing.signal.addEventListener('abort', abort);
    entry.unwatch?.();
    entry.unwatch = undefined;
    try {
      const answer = await this.source(target, deadline.signal, entry.last?.answer);
      entry.failures = answer.failure ? entry.failures + 1 : 0;
      entry.last = { answer, askedAt: Date.now() };
      return entry.last;
    } finally {
      clearTimeout(timer);
      this.#closing.signal.removeEventListener('abort', abort);
      entry.flight = undefined;
    }
  }

  #watch(entry: Entry, target: ProbeTarget, settings: EnvSettings): void {
    const answer = entry.last?.answer;
    if (!settings.watch) {
      entry.unwatch?.();
      entry.unwatch = undefined;
    }
    // An rc that rewrites its own files would set the watch off for ever.
    if (!settings.watch || !answer || answer.uncacheable || this.#entries.get(keyOf(target, settings)) !== entry)
      return;
    entry.unwatch ??= watchFiles(answer.stamps, async () => {
      if (!(await stillHold(answer.stamps)) && entry.unwatch) await this.get(target, settings).catch(() => {});
    });
  }
}
