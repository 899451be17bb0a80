import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort, catching, DENIED, DISK_FULL, type Expected, MISSING } from '../../system/errors.js';
import { readText, rename } from '../../system/files.js';
import type { LogEntry, LogEvent } from '../protocol/messages/events.js';

const LOG_VERSION = 1;

export type { LogEntry, LogEvent };

/** One decision, for BERTH_DEBUG=1. */
type Trace = { event: 'trace'; message: string } & Record<string, unknown>;

// Calls and alerts have files of their own, so that thousands of them can't push a stop out of the log.
const STREAMS = { events: 1024 * 1024, calls: 256 * 1024, alerts: 512 * 1024, debug: 1024 * 1024 } as const;
export type Stream = keyof typeof STREAMS;
const STREAM_OF: Record<string, Stream> = { call: 'calls', alert: 'alerts', 'alert-ended': 'alerts', trace: 'debug' };

/** Berth goes on without a log that it can't read or write for one of these reasons. */
export const DISK_REFUSALS: Expected = [...MISSING, ...DENIED, ...DISK_FULL];

/** The older file first. */
export function logFiles(state: string, stream: Stream): [string, string] {
  return [join(state, `${stream}.1.jsonl`), join(state, `${stream}.jsonl`)];
}

/** Never throws: a full disk costs the entry and nothing else. Any Berth process may call it. */
export function logEvent(state: string, event: LogEvent | Trace): void {
  const stream: Stream = STREAM_OF[event.event] ?? 'events';
  const [older, current] = logFiles(state, stream);
  const entry = { v: LOG_VERSION, time: new Date().toISOString(), ...event };
  bestEffort(DISK_REFUSALS, () => {
    if ((statSync(current, { throwIfNoEntry: false })?.size ?? 0) > STREAMS[stream]) rename(current, older);
  });
  // The newline comes first too, so that an entry torn by a full disk does not swallow the next one.
  bestEffort(DISK_REFUSALS, () => appendFileSync(current, `\n${JSON.stringify(entry)}\n`, { mode: 0o600 }));
}

export function parseEntries(text: string): LogEntry[] {
  return text.split('\n').flatMap((line) => {
    const entry = line ? catching(['SyntaxError'], () => JSON.parse(line) as Partial<LogEntry> | null) : undefined;
    const whole = [entry?.time, entry?.event, entry?.message].every((field) => typeof field === 'string');
    return whole ? [entry as LogEntry] : [];
  });
}

export function byTime(a: LogEntry, b: LogEntry): number {
  return a.time < b.time ? -1 : Number(a.time > b.time);
}

/** Oldest first. */
export function readLog(state: string, stream: Stream): LogEntry[] {
  return logFiles(state, stream).flatMap((file) => parseEntries(readText(file) ?? ''));
}
