import type { Deliveries } from '../client/messages/reach.js';
import { processes } from '../platform/processes.js';
import type { Identity } from '../platform/types.js';

/** Sends the signal that a call's own command asked for. It is no stop of Berth's, so no KILL follows it. */
export function deliver(targets: readonly Identity[], signal: NodeJS.Signals): Deliveries {
  return targets.map((target) => [target.pid, processes.signal(target, signal)]);
}
