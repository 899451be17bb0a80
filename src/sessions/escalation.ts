import { HAS_POLITE_STOP, identityKey, processes } from '../platform/processes.js';
import type { ProcessStat } from '../platform/types.js';

/** How long a process may resist KILL, as on a dead mount, before it is given up. */
const GIVE_UP_MS = 5000;
/** A starved supervisor can spend all of that time on one look. */
const GIVE_UP_LOOKS = 5;
/** A killed process of many gigabytes leaves the table seconds before its parent hears of it. */
const PATIENCE_MS = 10_000;

export interface Signalled<Target> {
  target: Target;
  /** The last signal sent, or `denied`. */
  outcome: 'TERM' | 'KILL' | 'denied';
}

/** TERM, then KILL after the grace period, for a set of processes that may change from one look to the next. */
export class Escalation<Target extends ProcessStat & { blurred?: boolean } = ProcessStat> {
  readonly signalled = new Map<string, Signalled<Target>>();
  /** What was still there when it gave up. */
  survivors: Target[] = [];
  #killAt: number | undefined;
  #killingLooks = 0;
  /** The targets of the first look. */
  #original = new Set<string>();
  /** When the patient ones last had something to wait for. */
  #waitedForAt = 0;

  /** `beforeFirstSignal` runs while the process can still be read. */
  constructor(
    private readonly graceMs: number,
    private readonly beforeFirstSignal: (target: Target) => void = (): void => {},
  ) {}

  get begun(): boolean {
    return this.#killAt !== undefined;
  }

  get killing(): boolean {
    return performance.now() >= (this.#killAt ?? Number.POSITIVE_INFINITY);
  }

  get overdue(): boolean {
    return this.#killingLooks > GIVE_UP_LOOKS && performance.now() >= (this.#killAt ?? 0) + GIVE_UP_MS;
  }

  /**
   * Call with the current targets until it returns true. The `patient` ones exit when their child does and must pass
   * its status on, so they get no TERM.
   */
  advance(targets: readonly Target[], patient: (target: Target) => boolean = (): boolean => false): boolean {
    const first = !this.begun;
    this.#killAt ??= performance.now() + this.graceMs;
    if (first) this.#original = new Set(targets.map(identityKey));
    const killing = !first && this.killing;
    if (killing) this.#killingLooks++;
    const working = new Set(targets.filter((target) => !patient(target)).map(({ pid }) => pid));
    if (first || working.size > 0) this.#waitedForAt = performance.now();
    const waitedMs = performance.now() - this.#waitedForAt;

    const postponed = new Set<number>();
    // Parents go first, so that a shell does not start its next command when its child dies.
    for (const target of [...targets].sort((a, b) => a.start - b.start || a.pid - b.pid)) {
      // The next look may show it to be one that is spared, with all that it runs.
      if (target.blurred || postponed.has(target.ppid)) {
        postponed.add(target.pid);
        continue;
      }
      // What a TERM handler starts is its clean-up, and gets the rest of the grace period.
      const cleansUp = !this.#original.has(identityKey(target)) && working.has(target.ppid);
      if (!working.has(target.pid)) {
        if (killing && waitedMs > PATIENCE_MS) processes.signal(target, 'SIGKILL');
        else if (target.stopped) processes.signal(target, 'SIGCONT');
      } else if (killing || !HAS_POLITE_STOP) this.#send(target, 'KILL');
      else if (!cleansUp && !this.signalled.has(identityKey(target))) this.#send(target, 'TERM');
    }

    const hopeless = (target: Target): boolean => this.signalled.get(identityKey(target))?.outcome === 'denied';
    const waiting = working.size === 0 && waitedMs < PATIENCE_MS + GIVE_UP_MS;
    if (!targets.every(hopeless) && (waiting || !this.overdue)) return false;
    this.survivors = [...targets];
    return true;
  }

  #send(target: Target, signal: 'TERM' | 'KILL'): void {
    const key = identityKey(target);
    if (!this.signalled.has(key)) this.beforeFirstSignal(target);
    const delivery = processes.signal(target, `SIG${signal}`);
    if (delivery === 'gone') return;
    if (signal === 'TERM' && target.stopped) processes.signal(target, 'SIGCONT');
    this.signalled.set(key, { target, outcome: delivery === 'sent' ? signal : 'denied' });
  }
}
