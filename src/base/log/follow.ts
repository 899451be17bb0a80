import { statSync } from 'node:fs';
import { bestEffort } from '../../system/errors.js';
import { DISK_REFUSALS, type LogEntry, logFiles, parseEntries, type Stream } from './events.js';
import { readRange, sizeOf } from './output-files.js';

const POLL_MS = 200;

function inodeOf(file: string): number | undefined {
  return bestEffort(DISK_REFUSALS, () => statSync(file, { throwIfNoEntry: false })?.ino);
}

/**
 * Calls `onEntry` for each entry written from now on, across rotation. It keeps the process alive until the function
 * that it returns is called.
 */
export function followLog(state: string, stream: Stream, onEntry: (entry: LogEntry) => unknown): () => void {
  const [older, current] = logFiles(state, stream);
  let inode = inodeOf(current);
  let offset = sizeOf(current);

  function drain(file: string): void {
    const size = sizeOf(file);
    if (size < offset) offset = 0;
    if (size === offset) return;
    const bytes = readRange(file, offset, size - offset);
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    offset += whole.length;
    for (const entry of parseEntries(whole.toString())) onEntry(entry);
  }

  const timer = setInterval(() => {
    const found = inodeOf(current);
    if (found === undefined) return;
    if (found !== inode) {
      if (inode !== undefined && inodeOf(older) === inode) drain(older);
      [inode, offset] = [found, 0];
    }
    drain(current);
  }, POLL_MS);
  return (): void => clearInterval(timer);
}
