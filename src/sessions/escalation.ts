import { identityKey, processes } from '../platform/processes.js';
import type { ProcessStat } from '../platform/types.js';

/** How long after the grace period a process may resist KILL (a dead mount, another user's) before it is given up. */
const GIVE_UP_MS = 3000;

export interface Signalled<Target> {
  target: Target;
  /** The last signal sent, or `denied`. */
  outcome: 'TERM' | 'KILL' | 'denied';
}

/** TERM, then KILL after the grace period, for a set of processes that may change from one look to the next. */
export class Escalation<Target extends ProcessStat = ProcessStat> {
  readonly signalled = new Map<string, Signalled<Target>>();
  /** What was still there when it gave up. */
  survivors: Target[] = [];
  #killAt: number | undefined;

  /** `beforeFirstSignal` runs while the process can still be read. */
  constructor(
    private readonly graceMs: number,
    private readonly beforeFirstSignal: (target: Target) => void = (): void => {},
  ) {}

  get begun(): boolean {
    return this.#killAt !== undefined;
  }

  get overdue(): boolean {
    return performance.now() >= (this.#killAt ?? Number.POSITIVE_INFINITY) + GIVE_UP_MS;
  }

  get killing(): boolean {
    return performance.now() >= (this.#killAt ?? Number.POSITIVE_INFINITY);
  }

  /**
   * Call with the current targets until it returns true. The `patient` ones exit when their child does and must pass
   * its status on, so they get no TERM.
   */
  advance(targets: readonly Target[], patient: (target: Target) => boolean = (): boolean => false): boolean {
    const first = !this.begun;
    this.#killAt ??= performance.now() + this.graceMs;
    const killing = !first && this.killing;
    const working = new Map(targets.filter((target) => !patient(target)).map((target) => [target.pid, target]));
    // Parents go first, so that a shell does not start its next command when its child dies.
    for (const target of [...targets].sort((a, b) => a.start - b.start || a.pid - b.pid)) {
      if (patient(target)) {
        if (killing && working.size === 0) this.#lastResort(target);
        else if (target.stopped) processes.signal(target, 'SIGCONT');
      } else if (killing) this.#send(target, 'KILL');
      // What a TERM handler starts is its clean-up, and gets the rest of the grace period.
      else if (!this.signalled.has(identityKey(target)) && (first || !working.has(target.ppid)))
        this.#send(target, 'TERM');
    }
    const hopeless = (target: Target): boolean => this.signalled.get(identityKey(target))?.outcome === 'denied';
    if (!targets.every(hopeless) && !this.overdue) return false;
    this.survivors = [...targets];
    return true;
  }

  #lastResort(target: Target): void {
    // It has had no chance yet to see its child die of KILL.
    if (performance.now() > (this.#killAt ?? 0) + GIVE_UP_MS / 6) processes.signal(target, 'SIGKILL');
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
