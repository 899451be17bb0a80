import type { AlertSink } from '../../base/protocol/messages/alerts.js';
import type { Action } from '../../guards/guard.js';
import type { Clock } from '../../system/clock.js';
import type { Telling } from './telling.js';

/** The slowest guard has found a standing cause within this time of the supervisor's start. */
const FINDING_AGAIN_MS = 180_000;

/** Hands the guards' alerts to the board, and has the models told of those that begin. */
export class Alerts {
  /** Until then, finding nothing does not end the alerts of an earlier supervisor, or they would begin a second time. */
  #sureAt: number;

  constructor(
    private readonly board: AlertSink,
    private readonly telling: Telling,
    private readonly clock: Clock,
  ) {
    this.#sureAt = clock.elapsed() + FINDING_AGAIN_MS;
  }

  /** States the alerts of one pass, which ends any others. */
  state(actions: readonly Action[]): void {
    const raised = actions.filter((action) => action.do === 'alert');
    if (raised.length === 0 && this.clock.elapsed() < this.#sureAt) return;
    this.#sureAt = Number.NEGATIVE_INFINITY;
    const causes = raised.map(({ alert }) => alert);
    const begun = this.board.replace('guards', causes);
    for (const action of raised) if (begun.includes(action.alert)) this.telling.ofAlert(action);
  }
}
