import { berthPaths } from '../../system/paths.js';
import { uptimeMs } from '../text/uptime.js';
import { DEBUG_REQUESTED } from './debug-request.js';
import { logEvent } from './events.js';

/** Ids, pids, counts, codes and Berth's own words. Never a variable's value, or text that a user typed. */
export type Facts = Record<string, string | number | boolean | null | undefined>;

/** A hook or a short command hangs up at once, and what it set off is decided later. */
const TRACE_AFTER_HANG_UP_MS = 10 * 60_000;

let clients = 0;
let tracingUntil = 0;
let state: string | undefined;

export function isTracing(): boolean {
  return DEBUG_REQUESTED || clients > 0 || uptimeMs() < tracingUntil;
}

/** Makes the supervisor trace for a client that has BERTH_DEBUG set. Call the result when that client hangs up. */
export function traceForClient(): () => void {
  clients++;
  return (): void => {
    clients--;
    tracingUntil = uptimeMs() + TRACE_AFTER_HANG_UP_MS;
  };
}

/** Writes one decision to debug.jsonl in the state directory, if BERTH_DEBUG=1 asked for that. */
export function trace(decision: string, facts: Facts = {}): void {
  if (!isTracing()) return;
  state ??= berthPaths().state;
  logEvent(state, { ...facts, event: 'trace', message: decision, by: process.pid });
}
