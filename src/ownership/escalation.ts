import { HAS_POLITE_STOP, identityKey } from '../platform/processes.js';
import type { Delivery } from '../platform/types.js';
import type { Target } from './judge.js';
import { oldestFirst, type ProcessInfo } from './table.js';

/** How long a process may resist KILL, as on a dead mount, before it is given up. */
const GIVE_UP_MS = 5000;
/** A starved supervisor can spend all of that time on one pass. */
const GIVE_UP_PASSES = 5;
/** A killed process of many gigabytes leaves the table seconds before its parent hears of it. */
const PATIENCE_MS = 10_000;

export interface Step {
  target: ProcessInfo;
  signal: 'TERM' | 'KILL' | 'CONT';
  /** False for a signal that only helps a stop along, and so is not reported. */
  reported: boolean;
}

export interface Signalled {
  target: ProcessInfo;
  /** The last signal sent, or `denied`. */
  outcome: 'TERM' | 'KILL' | 'denied';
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

  constructor(graceMs: number, now: number) {
    this.#killAt = now + graceMs;
    this.#workingAt = now;
  }

  isKilling(now: number): boolean {
    return now >= this.#killAt;
  }

  isOverdue(now: number): boolean {
    return this.#killingPasses > GIVE_UP_PASSES && now >= this.#killAt + GIVE_UP_MS;
  }

  /** The signals that are due now. A target that relays gets no TERM, since it must pass on its child's status. */
  plan(targets: readonly Target[], now: number): Step[] {
    // Even with no grace period, TERM comes first.
    const killing = !!this.#original && this.isKilling(now);
    const original = this.#original ?? new Set(targets.map(({ process: target }) => identityKey(target)));
    this.#original = original;
    if (killing) this.#killingPasses++;
    const working = new Set(targets.filter(({ relays }) => !relays).map(({ process: target }) => target.pid));
    if (working.size > 0) this.#workingAt = now;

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
      } else if (killing || !HAS_POLITE_STOP) steps.push({ target, signal: 'KILL', reported: true });
      else if (!cleansUp && !this.signalled.has(identityKey(target))) {
        steps.push({ target, signal: 'TERM', reported: true }, ...resume);
      }
    }
    return steps;
  }

  record({ target, signal, reported }: Step, delivery: Delivery): void {
    if (!reported || signal === 'CONT' || delivery === 'gone') return;
    this.signalled.set(identityKey(target), { target, outcome: delivery === 'sent' ? signal : 'denied' });
  }

  /** True when no target is left, or nothing more can be done about those that are. */
  isOver(targets: readonly Target[], now: number): boolean {
    if (targets.every(({ process: one }) => this.signalled.get(identityKey(one))?.outcome === 'denied')) return true;
    const awaitsRelays = targets.every(({ relays }) => relays) && now - this.#workingAt < PATIENCE_MS + GIVE_UP_MS;
    return !awaitsRelays && this.isOverdue(now);
  }
}
