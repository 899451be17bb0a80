import type { ProcessInfo } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { LiveSessions } from '../../sessions/parts.js';
import { proceed, suspendAtOnce } from './signals.js';

/**
 * Holds a writer still from the moment that it passes its stop point until a pass has judged it. That pass takes some
 * milliseconds, in which a fast writer would fill what is left.
 */
export class Brake {
  readonly #held: { unit: Unit; processes: ProcessInfo[] }[] = [];

  constructor(private readonly parts: LiveSessions) {}

  apply(unit: Unit): void {
    // A process that somebody else has stopped is not Berth's to continue.
    const processes = unit.processes.filter(({ stopped }) => !stopped);
    this.#held.push({ unit, processes });
    this.#notePause(unit, true);
    suspendAtOnce(this.parts.engine.source, processes);
  }

  release(): void {
    const { source, enforcer } = this.parts.engine;
    // A stop that has been ordered continues its processes itself, once they have their TERM.
    if (this.#held.length === 0 || enforcer.beginning.length > 0) return;
    for (const { unit, processes } of this.#held.splice(0)) {
      proceed(source, processes.reverse());
      this.#notePause(unit, false);
    }
  }

  #notePause({ session, call: number }: Unit, isPaused: boolean): void {
    const calls = session && this.parts.store.get(session.id)?.calls;
    const call = number === undefined ? undefined : calls?.all.get(number);
    if (call) calls?.notePause(call, isPaused);
  }
}
