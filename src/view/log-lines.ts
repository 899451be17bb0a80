import type { LogEntry } from '../base/log/events.js';
import { printable } from '../system/printable.js';
import { folderName, localTime } from './format.js';

/** Older releases logged no workspace, and some entries are about none. */
export function placeOf({ workspace }: LogEntry): string | undefined {
  return typeof workspace === 'string' ? folderName(workspace) : undefined;
}

/** One line of `berth log`. The workspace's name is padded to `placeWidth`. */
export function logLine(entry: LogEntry, placeWidth: number): string {
  const { time, session = '-', message } = entry;
  const place = (placeOf(entry) ?? '-').padEnd(placeWidth);
  return printable(`${localTime(time)}  ${String(session).padEnd(7)}  ${place}  ${message}`);
}
