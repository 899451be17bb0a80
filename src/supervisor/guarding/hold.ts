import { formatDuration } from '../../base/text/units.js';
import { sessionOwner } from '../../engine/owner.js';
import type { ProcessInfo } from '../../engine/table.js';
import type { HoldCause } from '../../guards/guard.js';
import type { Phase } from '../../guards/turns/turn.js';
import type { Call } from '../../sessions/calls/calls.js';
import type { SessionControl } from '../../sessions/parts.js';
import { callId, type Session } from '../../sessions/session.js';
import { identityKey } from '../../system/processes.js';
import type { ProcessStat } from '../../system/types.js';
import type { Line } from './lines.js';
import { generations, proceed, suspend } from './signals.js';
import { describeHold, explainPause, explainWait } from './wording.js';

/** Makes one call wait or pause, lets it go on, and keeps the times. */
export class CallHold {
  phase: Phase;
  /** How long it may be held in all. Waits and pauses draw on the same budget. */
  allowedMs = 0;
  heldFor: HoldCause['kind'] | undefined;
  #heldSince: number | undefined;
  #waitedMs = 0;
  #pausedMs = 0;
  /** How it is paused. The stopped processes are in the order in which they must go on. */
  #grip: 'frozen' | ProcessStat[] = [];

  constructor(
    private readonly parts: SessionControl,
    private readonly session: Session,
    private readonly call: Call,
    private readonly line: Line | undefined,
    isAsking: boolean,
  ) {
    this.phase = isAsking ? 'waiting' : 'running';
  }

  /** How long it has been held since it started to run, and in all. */
  get pausedMs(): number {
    return this.#pausedMs + (this.phase === 'paused' ? this.#presentMs : 0);
  }

  get heldMs(): number {
    return this.#waitedMs + this.#pausedMs + this.#presentMs;
  }

  get budgetMs(): number {
    return this.allowedMs - this.heldMs;
  }

  /** Only a call whose helper would resume it may be paused. */
  get isPossible(): boolean {
    const { line } = this;
    return !!line?.isOpen() && (this.phase === 'waiting' || !!line.guardPause) && this.budgetMs > 0;
  }

  begin(processes: readonly ProcessInfo[], cause: HoldCause): void {
    const reason = describeHold(cause);
    this.heldFor = cause.kind;
    const isNew = this.#heldSince === undefined;
    if (this.phase !== 'waiting') this.#pause(processes);
    else if (isNew)
      this.line?.wait(this.budgetMs, explainWait(cause, this.budgetMs, !!this.session.profile.callYieldMs));
    if (!isNew) return;
    const { clock } = this.parts.engine;
    const state = this.phase === 'waiting' ? 'waiting' : 'paused';
    this.#heldSince = clock.elapsed();
    this.call.hold = { state, since: new Date(clock.now()).toISOString(), reason };
    const { name, ...whose } = this.#subject();
    this.parts.log({ event: state, ...whose, reason, message: `${name} is ${state}: ${reason}` });
  }

  /** Takes note that a waiting call has started its command. */
  endWait(): void {
    this.#waitedMs += this.#end('admitted');
  }

  /** It is safe to call in any phase, and for a call that has gone. */
  resume(): void {
    if (this.phase !== 'paused') return;
    if (this.#grip === 'frozen') this.#freeze(false);
    else proceed(this.parts.engine.source, this.#grip);
    this.session.calls.notePause(this.call, false);
    this.#grip = [];
    this.#pausedMs += this.#end('resumed');
    this.line?.guardPause?.({ ms: 0, pids: [], note: explainPause(this.#pausedMs) });
  }

  get #presentMs(): number {
    return this.#heldSince === undefined ? 0 : this.parts.engine.clock.elapsed() - this.#heldSince;
  }

  /** Returns how long the hold has lasted. */
  #end(event: 'admitted' | 'resumed'): number {
    const { session, call } = this;
    const heldMs = Math.round(this.#presentMs);
    const isStopping =
      !!call.breach || this.parts.engine.enforcer.isStopping(sessionOwner(session.record.id, call.number));
    if (this.#heldSince !== undefined && call.wrapper && !isStopping && session.record.state !== 'stopping') {
      const why = this.budgetMs > 0 ? '' : ', since it may be held no longer';
      const { name, ...whose } = this.#subject();
      this.parts.log({ event, ...whose, heldMs, message: `${event} ${name} after ${formatDuration(heldMs)}${why}` });
    }
    call.hold = undefined;
    this.heldFor = undefined;
    this.#heldSince = undefined;
    this.phase = 'running';
    return heldMs;
  }

  /** The call as the log has it. */
  #subject(): { name: string; session: string; call: string; command: string | undefined } {
    const { session, call } = this;
    const id = callId(session, call.number);
    const command = call.command ?? (call.commandLine && this.parts.commands.stored(call.commandLine));
    return { name: command || `call ${id}`, session: session.record.id, call: id, command };
  }

  /** False where the call has no group of its own. */
  #freeze(frozen: boolean): boolean {
    return this.parts.containment.enclosure(this.session.record, this.call.number)?.freeze?.(frozen) ?? false;
  }

  /** Each pass repeats this, for the processes that were forked while their parents were being stopped. */
  #pause(processes: readonly ProcessInfo[]): void {
    if (this.#grip === 'frozen') return;
    const isFirst = this.phase !== 'paused';
    if (isFirst) this.session.calls.notePause(this.call, true);
    this.phase = 'paused';
    const have = new Set(this.#grip.map(identityKey));
    // A process that somebody else has stopped is not Berth's to continue.
    const fresh = processes.filter((one) => !one.stopped && !have.has(identityKey(one)));
    if (!isFirst && fresh.length === 0) return;
    const stopped = [...generations(fresh).flat().reverse(), ...this.#grip];
    const tellHelper = (pids: number[]): void =>
      this.line?.guardPause?.({ ms: Math.max(1, this.budgetMs), pids, note: explainPause() });
    // The helper hears first, so that somebody would end the pause even if this process were killed in the middle of it.
    if (isFirst && processes.every(({ group }) => group)) {
      tellHelper([]);
      if (this.#freeze(true)) {
        this.#grip = 'frozen';
        return;
      }
    }
    this.#grip = stopped;
    tellHelper(stopped.map(({ pid }) => pid));
    suspend(this.parts.engine.source, fresh);
  }
}

/** Lets a call go on that an earlier supervisor paused, and did not live to resume. */
export function resumeLeftPaused(
  parts: SessionControl,
  session: Session,
  call: Call,
  members: readonly ProcessInfo[],
): void {
  parts.containment.enclosure(session.record, call.number)?.freeze?.(false);
  const stopped = members.filter((one) => one.stopped);
  proceed(parts.engine.source, generations(stopped).flat().reverse());
  call.wasLeftPaused = false;
  session.calls.notePause(call, false);
}
