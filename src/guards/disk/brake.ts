import type { GuardedUnit } from '../../sessions/units.js';
import type { ProcessSource } from '../../system/types.js';
import { proceed, suspendAtOnce } from '../turns/signals.js';

/**
 * Holds a writer still from the moment that it passes its stop point until a pass has judged it. That pass takes some
 * milliseconds, in which a fast writer would fill what is left.
 */
export class Brake {
  #held: GuardedUnit[] = [];

  constructor(private readonly source: Pick<ProcessSource, 'signal'>) {}

  apply(unit: GuardedUnit): void {
    // A process that somebody else has stopped is not Berth's to continue.
    const processes = unit.processes.filter(({ stopped }) => !stopped);
    this.#held.push({ ...unit, processes });
    if (unit.call) unit.session?.calls.notePause(unit.call, true);
    suspendAtOnce(this.source, processes);
  }

  release(): void {
    for (const { session, call, processes } of this.#held.splice(0)) {
      proceed(this.source, [...processes].reverse());
      if (call) session?.calls.notePause(call, false);
    }
  }
}
