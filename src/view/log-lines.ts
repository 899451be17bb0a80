import type { LogEntry } from '../base/log/events.js';
import { printable } from '../system/printable.js';
import { folderName } from './format.js';

/** Older releases logged no workspace, and some entries are about none. */
export function workspaceIn({ workspace }: LogEntry): string | undefined {
  return typeof workspace === 'string' ? workspace : undefined;
}

export function placeOf(entry: LogEntry): string | undefined {
  const workspace = workspaceIn(entry);
  return workspace && folderName(workspace);
}

/** One line of `berth log`. The workspace's name is padded to `placeWidth`. */
export function logLine(entry: LogEntry, placeWidth: number): string {
  const { time, session = '-', message } = entry;
  const moment = new Date(time);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  const when = Number.isNaN(local.getTime()) ? time : local.toISOString().slice(0, 19).replace('T', ' ');
  return printable(`${when}  ${String(session).padEnd(7)}  ${(placeOf(entry) ?? '-').padEnd(placeWidth)}  ${message}`);
}
