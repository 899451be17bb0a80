import type { Deliveries } from '../../base/protocol/messages/reach.js';
import { processes } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';

/** Sends the signal that a call's own command asked for. It is no stop of Berth's, so no KILL follows it. */
export function deliver(targets: readonly Identity[], signal: NodeJS.Signals): Deliveries {
  return targets.map((target) => [target.pid, processes.signal(target, signal)]);
}
