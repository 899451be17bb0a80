import { identityKey, processes } from '../system/processes.js';
import type { Delivery } from '../system/types.js';
import type { Condemned } from './judge.js';
import { oldestFirst, type ProcessInfo } from './table.js';

/** How long a process may resist KILL, as on a dead mount, before it is given up. */
const GIVE_UP_MS = 5000;
/** A starved supervisor can spend all of that time on one pass. */
const GIVE_UP_PASSES = 5;
/** A killed process of many gigabytes leaves the table seconds before its parent hears of it. */
const PATIENCE_MS = 10_000;
/** How long after TERM a process that keeps writing files can put off KILL. */
export const MOST_SAVING_MS = 60_000;
/** A save may pause for the grace period, or for this long if that is shorter. */
const LEAST_PAUSE_MS = 2000;
/** One line in a log at TERM delays KILL by a moment, and that is no save. */
const NOTABLE_DELAY_MS = 500;

export interface Step {
  target: ProcessInfo;
  signal: 'TERM' | 'KILL' | 'CONT' | 'STOP' | 'VTALRM';
  /** False for a signal that only helps a stop along, and so is not reported. */
  reported: boolean;
}

export interface Signalled {
  target: ProcessInfo;
  /** The last signal sent, or `denied`. */
  outcome: 'TERM' | 'KILL' | 'denied';
}

/** The pids of these writers' families: the topmost target above each, with all below it. A relay joins nobody. */
function familiesOf(writers: readonly ProcessInfo[], targets: readonly Condemned[]): Set<number> {
  const founders = new Map<number, number>();
  const working = targets.filter(({ relays }) => !relays).map((target) => target.process);
  for (const { pid, ppid } of working.sort(oldestFirst)) founders.set(pid, founders.get(ppid) ?? pid);
  const saving = new Set(writers.map(({ pid }) => founders.get(pid)));
  return new Set([...founders].filter(([, founder]) => saving.has(founder)).map(([pid]) => pid));
}

/**
 * Plans TERM, and KILL after the grace period, for a set of processes that may change from one pass to the next. It sends
 * nothing itself. Times are in milliseconds on a clock that never jumps.
 */
export class Escalation {
  readonly signalled = new Map<string, Signalled>();
  readonly #killAt: number;
  /** The targets of the first pass. */
  #original: Set<string> | undefined;
  #killingPasses = 0;
  /** When the relaying targets last had something to wait for. */
  #workingAt: number;
  /** Whether the last plan found nothing but relays, and when a target last turned up after such a plan. */
  #wasWaiting = false;
  #resumedAt: number;
  readonly #pauseMs: number;
  readonly #savingEndsAt: number;
  /** When each target was last seen to be in a family that wrote files, by identity key. */
  readonly #wroteAt = new Map<string, number>();
  /** The targets that the last plan took to be saving, and when a plan last found any. */
  #savers: ProcessInfo[] = [];
  #savingAt: number;

  constructor(
    graceMs: number,
    now: number,
    private readonly skipsTerm: boolean = false,
  ) {
    this.#killAt = now + graceMs;
    this.#workingAt = now;
    this.#resumedAt = now;
    this.#pauseMs = Math.max(graceMs, LEAST_PAUSE_MS);
    this.#savingEndsAt = now + MOST_SAVING_MS;
    this.#savingAt = now;
  }

  /** Whether everything that is left may be killed. */
  isKilling(now: number): boolean {
    return now >= this.#killAt && this.#savers.length === 0;
  }

  /** The oldest process that a save keeps from KILL, once the delay is worth a mention. */
  putOffBy(now: number): ProcessInfo | undefined {
    return now >= this.#killAt + NOTABLE_DELAY_MS ? this.#savers.sort(oldestFirst)[0] : undefined;
  }

  /** These targets have just written files. The note goes on the whole family, since a writer may be one of a series. */
  noteWrites(writers: readonly ProcessInfo[], targets: readonly Condemned[], now: number): void {
    if (writers.length === 0) return;
    const family = familiesOf(writers, targets);
    for (const { process: one } of targets) if (family.has(one.pid)) this.#wroteAt.set(identityKey(one), now);
  }

  isOverdue(now: number): boolean {
    const resistedSince = Math.max(this.#killAt, this.#savingAt, this.#resumedAt);
    return this.#killingPasses > GIVE_UP_PASSES && now >= resistedSince + GIVE_UP_MS;
  }

  /** KILL for the chosen targets, ahead of `plan`. Children go first, since one may take its parent's death for TERM. */
  planKills(targets: readonly Condemned[], isChosen: ((target: ProcessInfo) => boolean) | undefined): Step[] {
    const due = targets
      .map((one) => one.process)
      .filter((one) => isChosen?.(one) && !this.signalled.has(identityKey(one)));
    return due
      .sort(oldestFirst)
      .reverse()
      .map((target) => ({ target, signal: 'KILL', reported: true }));
  }

  /** The signals that are due now. A target that relays gets no TERM, since it must pass on its child's status. */
  plan(targets: readonly Condemned[], now: number): Step[] {
    // Even with no grace period, TERM comes first.
    const killing = this.skipsTerm || (!!this.#original && now >= this.#killAt);
    const saving = this.#findSaving(targets, now);
    const original = this.#original ?? new Set(targets.map(({ process: target }) => identityKey(target)));
    this.#original = original;
    if (saving.size > 0) this.#killingPasses = 0;
    else if (killing) this.#killingPasses++;
    const working = new Set(targets.filter(({ relays }) => !relays).map(({ process: target }) => target.pid));
    if (working.size > 0) this.#workingAt = now;
    // The time that a stop has spent waiting, as for a nested session, is no sign that a newcomer resists KILL.
    if (working.size > 0 && this.#wasWaiting) this.#resumedAt = now;
    this.#wasWaiting = working.size === 0;

    const steps: Step[] = [];
    const postponed = new Set<number>();
    // Parents go first, so that a shell does not start its next command when its child dies.
    for (const target of targets.map((one) => one.process).sort(oldestFirst)) {
      // The next pass may show the process to be one that is spared, with all that it runs.
      if (target.midExec || postponed.has(target.ppid)) {
        postponed.add(target.pid);
        continue;
      }
      const resume: Step[] = target.stopped ? [{ target, signal: 'CONT', reported: false }] : [];
      // What a TERM handler starts is its clean-up, and gets the rest of the grace period.
      const cleansUp = !original.has(identityKey(target)) && working.has(target.ppid);
      if (!working.has(target.pid)) {
        if (killing && now - this.#workingAt > PATIENCE_MS) steps.push({ target, signal: 'KILL', reported: false });
        else steps.push(...resume);
      } else if ((killing && !saving.has(target.pid)) || !processes.hasSignals) {
        steps.push({ target, signal: 'KILL', reported: true });
      } else if (!cleansUp && !this.signalled.has(identityKey(target))) {
        steps.push({ target, signal: 'TERM', reported: true }, ...resume);
      }
    }
    return steps;
  }

  record({ target, signal, reported }: Step, delivery: Delivery): void {
    if (!reported || (signal !== 'TERM' && signal !== 'KILL') || delivery === 'gone') return;
    this.signalled.set(identityKey(target), { target, outcome: delivery === 'sent' ? signal : 'denied' });
  }

  /** True when no target is left, or nothing more can be done about those that are. */
  isOver(targets: readonly Condemned[], now: number): boolean {
    if (targets.every(({ process: one }) => this.signalled.get(identityKey(one))?.outcome === 'denied')) return true;
    const awaitsRelays = targets.every(({ relays }) => relays) && now - this.#workingAt < PATIENCE_MS + GIVE_UP_MS;
    return !awaitsRelays && this.isOverdue(now);
  }

  /** The pids that must not be killed yet. A save is lost as surely by the death of its parent or of a child. */
  #findSaving(targets: readonly Condemned[], now: number): Set<number> {
    const isSaving = (target: ProcessInfo): boolean => {
      const wroteAt = this.#wroteAt.get(identityKey(target));
      return wroteAt !== undefined && now < Math.min(wroteAt + this.#pauseMs, this.#savingEndsAt);
    };
    this.#savers = this.#wroteAt.size > 0 ? targets.map((target) => target.process).filter(isSaving) : [];
    if (this.#savers.length === 0) return new Set();
    this.#savingAt = now;
    return familiesOf(this.#savers, targets);
  }
}
