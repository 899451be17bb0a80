import { formatDuration } from '../../base/text/units.js';
import type { Clock } from '../../system/clock.js';
import { identityKey } from '../../system/processes.js';
import type { ProcessSource, ProcessStat } from '../../system/types.js';
import type { Phase } from './decide.js';
import { advance, holdBudget, type Known, NO_PROGRESS, type Progress } from './forecast.js';
import type { Command, Line, SeenCall, SharingSession } from './ports.js';
import { generations, proceed, suspend } from './signals.js';
import { explainPause, explainWait } from './wording.js';

export interface TurnOptions {
  session: SharingSession;
  command: Command | undefined;
  known: Known | undefined;
  line: Line | undefined;
  /** Its helper has not started the command, and awaits an answer. */
  asks: boolean;
  /** Sizes the call as it starts, and gives the variables for that. */
  size?(): Record<string, string>;
}

/** One call's way from waiting to its end: it carries out what is decided, and keeps the times. */
export class Turn {
  phase: Phase;
  /** When it started, or took its place in the queue. */
  since: number;
  progress: Progress = NO_PROGRESS;
  /** It ran beside another heavy call when it was last seen. */
  wasCrowded = false;
  #heldSince: number | undefined;
  #waitedMs = 0;
  #pausedMs = 0;
  /** How it is paused. The stopped processes are in the order in which they must go on. */
  #grip: 'frozen' | ProcessStat[] = [];
  /** The call as it was last seen, by which it can be resumed even after its session has gone. */
  #paused: SeenCall | undefined;

  constructor(
    readonly options: TurnOptions,
    private readonly machine: { clock: Clock; source: Pick<ProcessSource, 'signal' | 'stat'> },
  ) {
    this.phase = options.asks ? 'waiting' : 'running';
    this.since = machine.clock.elapsed();
  }

  get isHeld(): boolean {
    return this.#heldSince !== undefined;
  }

  get #holdMs(): number {
    return this.#heldSince === undefined ? 0 : this.machine.clock.elapsed() - this.#heldSince;
  }

  /** How much longer it may be held. Waits and pauses draw on the same budget. */
  get budgetMs(): number {
    const { session, command, known } = this.options;
    const { enabled, max_wait } = session.settings();
    return enabled ? holdBudget(max_wait, command?.timeoutMs, known) - this.heldMs : 0;
  }

  get heldMs(): number {
    return this.#waitedMs + this.#pausedMs + this.#holdMs;
  }

  /** Only a call whose helper would resume it may be paused. */
  get canBeHeld(): boolean {
    const { line } = this.options;
    return !!line?.isOpen() && (this.phase === 'waiting' || !!line.guardPause) && this.budgetMs > 0;
  }

  observe(call: SeenCall, memory: number): void {
    // A busy supervisor hears of calls late and in any order, so a call's own file says how old it is.
    if (this.progress === NO_PROGRESS && !this.options.asks) this.since = this.machine.clock.elapsed() - call.ageMs;
    if (this.phase === 'waiting' && !this.options.line?.isAsking(call)) this.#leaveQueue(call);
    if (this.phase === 'waiting') return;
    const cpuMs = call.processes.reduce((total, one) => total + one.cpuMs, 0);
    const ranMs = this.machine.clock.elapsed() - this.since - this.#pausedMs - this.#holdMs;
    this.progress = advance(this.progress, { memory, cpuMs }, ranMs);
  }

  hold(call: SeenCall, reason: string): void {
    const isNew = !this.isHeld;
    if (this.phase !== 'waiting') this.#pause(call);
    else if (isNew) this.options.line?.wait(this.budgetMs, explainWait(reason, this.budgetMs));
    if (!isNew) return;
    const { clock } = this.machine;
    const state = this.phase === 'waiting' ? 'waiting' : 'paused';
    this.#heldSince = clock.elapsed();
    call.show({ state, since: new Date(clock.now()).toISOString(), reason });
    call.log(state, (command) => `${command} is ${state}: ${reason}`, { reason });
  }

  run(call: SeenCall): void {
    if (this.phase === 'paused') this.resume();
    if (this.phase !== 'waiting') return;
    this.options.line?.start(this.options.size?.() ?? {});
    this.#leaveQueue(call);
  }

  /** It is safe to call in any phase, and for a call that has gone. */
  resume(): void {
    const call = this.#paused;
    if (!call) return;
    if (this.#grip === 'frozen') call.freeze(false);
    else proceed(this.machine.source, this.#grip);
    call.notePause(false);
    [this.#paused, this.#grip] = [undefined, []];
    this.#pausedMs += this.#endHold(call, 'resumed');
    this.options.line?.guardPause?.({ ms: 0, pids: [], note: explainPause(this.#pausedMs) });
  }

  #leaveQueue(call: SeenCall): void {
    this.#waitedMs += this.#endHold(call, 'admitted');
    this.since = this.machine.clock.elapsed();
  }

  /** Returns how long the hold has lasted. */
  #endHold(call: SeenCall, event: 'admitted' | 'resumed'): number {
    const heldMs = Math.round(this.#holdMs);
    if (this.isHeld) {
      const why = this.budgetMs > 0 ? '' : ', since it may be held no longer';
      call.show(undefined);
      if (!call.ending && !call.isStopping)
        call.log(event, (command) => `${event} ${command} after ${formatDuration(heldMs)}${why}`, { heldMs });
    }
    this.#heldSince = undefined;
    this.phase = 'running';
    return heldMs;
  }

  /** Each pass repeats this, for the processes that were forked while their parents were being stopped. */
  #pause(call: SeenCall): void {
    if (this.#grip === 'frozen') return;
    const isFirst = !this.#paused;
    if (isFirst) call.notePause(true);
    this.#paused = call;
    this.phase = 'paused';
    const have = new Set(this.#grip.map(identityKey));
    // A process that somebody else has stopped is not Berth's to continue.
    const fresh = call.processes.filter((one) => !one.stopped && !have.has(identityKey(one)));
    if (!isFirst && fresh.length === 0) return;
    const stopped = [...generations(fresh).flat().reverse(), ...this.#grip];
    const guard = (pids: number[]): void =>
      this.options.line?.guardPause?.({ ms: Math.max(1, this.budgetMs), pids, note: explainPause() });
    // The helper hears first, so that the pause has a guard even if this process is killed in the middle of it.
    if (isFirst && call.processes.every(({ group }) => group)) {
      guard([]);
      if (call.freeze(true)) {
        this.#grip = 'frozen';
        return;
      }
    }
    this.#grip = stopped;
    guard(stopped.map(({ pid }) => pid));
    suspend(this.machine.source, fresh);
  }
}
