// What the supervisor and a relay tell each other.

import { bestEffort, catching, DENIED, DISK_FULL, MISSING } from '../../../system/errors.js';
import { readText, replaceFile } from '../../../system/files.js';

/** How far the plugin's request to shut its broker down has got. It is kept in a file, so that no crash drops it. */
export type Shutdown = 'unasked' | 'put-off' | 'sent';

const SESSION_ENDED = 'berth/session-ended';

export function readShutdown(file: string): Shutdown {
  const text = readText(file);
  return text === 'put-off' || text === 'sent' ? text : 'unasked';
}

/** On a full disk the relay still acts on what it remembers. */
export function writeShutdown(file: string, shutdown: Shutdown): void {
  bestEffort([...DISK_FULL, ...MISSING, ...DENIED], () => replaceFile(file, shutdown));
}

export function sessionEndedLine(session: string): string {
  return JSON.stringify({ method: SESSION_ENDED, session });
}

/** The session's id, if the line is one of `sessionEndedLine`. */
export function readSessionEnded(line: string): string | undefined {
  return line.startsWith(`{"method":"${SESSION_ENDED}"`)
    ? catching(['SyntaxError'], () => JSON.parse(line).session)
    : undefined;
}
