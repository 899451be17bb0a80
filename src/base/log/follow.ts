import { readFileSync, statSync } from 'node:fs';
import { attempt } from '../../system/errors.js';
import { type LogEntry, logFiles, parseEntries, type Stream } from './events.js';

const POLL_MS = 200;

/** Calls `onEntry` for each entry written from now on, across rotation. It keeps the process alive. */
export function followLog(state: string, stream: Stream, onEntry: (entry: LogEntry) => unknown): void {
  const [older, current] = logFiles(state, stream);
  const first = attempt(() => statSync(current));
  let inode = first?.ino;
  let offset = first?.size ?? 0;

  function drain(file: string): void {
    const bytes = attempt(() => readFileSync(file))?.subarray(offset) ?? Buffer.alloc(0);
    const whole = bytes.subarray(0, bytes.lastIndexOf(10) + 1);
    offset += whole.length;
    for (const entry of parseEntries(whole.toString())) onEntry(entry);
  }

  setInterval(() => {
    const found = attempt(() => statSync(current));
    if (!found) return;
    if (found.ino !== inode || found.size < offset) {
      if (attempt(() => statSync(older).ino) === inode) drain(older);
      inode = found.ino;
      offset = 0;
    }
    if (found.size > offset) drain(current);
  }, POLL_MS);
}
