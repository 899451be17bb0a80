import { followLog } from '../base/log/follow.js';
import type { LogEntry } from '../base/protocol/messages/events.js';
import { berthPaths } from '../system/paths.js';

export interface EventsOptions {
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
}

async function* each(batches: AsyncIterable<LogEntry[]>, signal: AbortSignal | undefined): AsyncGenerator<LogEntry> {
  for await (const batch of batches) for (const entry of batch) if (!signal?.aborted) yield entry;
}

/**
 * All that is logged from this call on: what Berth does, each call's end, and each alert's beginning and end. It reads the
 * log, so it starts no supervisor and goes on across a supervisor's restart.
 */
export function events({ signal }: EventsOptions = {}): AsyncGenerator<LogEntry> {
  return each(followLog(berthPaths().state, ['events', 'alerts', 'calls'], signal), signal);
}
