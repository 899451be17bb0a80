import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bestEffort } from '../../system/errors.js';
import { byTime, DISK_REFUSALS, type LogEntry, logFiles, parseEntries, type Stream } from './events.js';
import { readRange, sizeOf } from './output-files.js';

const POLL_MS = 200;

function inodeOf(file: string): number | undefined {
  return bestEffort(DISK_REFUSALS, () => statSync(file, { throwIfNoEntry: false })?.ino);
}

/** Each call of the result gives the entries that were written since the one before, across rotation. */
function tail(state: string, stream: Stream): () => LogEntry[] {
  const [older, current] = logFiles(state, stream);
  let inode = inodeOf(current);
  let offset = sizeOf(current);

  function readOn(file: string): LogEntry[] {
    const size = sizeOf(file);
    if (size < offset) offset = 0;
    if (size === offset) return [];
    const bytes = readRange(file, offset, size - offset);
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    offset += whole.length;
    return parseEntries(whole.toString());
  }

  return (): LogEntry[] => {
    const found = inodeOf(current);
    if (found === undefined) return [];
    if (found === inode) return readOn(current);
    const rotated = inode !== undefined && inodeOf(older) === inode ? readOn(older) : [];
    [inode, offset] = [found, 0];
    return [...rotated, ...readOn(current)];
  };
}

async function* poll(tails: (() => LogEntry[])[], signal: AbortSignal | undefined): AsyncGenerator<LogEntry[]> {
  while (!signal?.aborted) {
    const batch = tails.flatMap((next) => next()).sort(byTime);
    if (batch.length > 0) yield batch;
    // It rejects only when the signal is aborted.
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
  }
}

/** The entries that are written from this call on, in batches, until the signal is aborted. */
export function followLog(state: string, streams: readonly Stream[], signal?: AbortSignal): AsyncGenerator<LogEntry[]> {
  const tails = streams.map((stream) => tail(state, stream));
  return poll(tails, signal);
}
