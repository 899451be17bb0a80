import { ask } from '../base/protocol/connect.js';
import { formatDuration } from '../base/text/units.js';
import { say } from '../system/printable.js';

/** What timeout(1) exits with. */
export const TIMED_OUT = 124;
const STOP_MS = 120_000;

/** Has the session stopped once its time is up. Call the result when the command has ended: it says whether it was. */
export function startTimeLimit(id: string, timeoutMs: number): () => boolean {
  let hasFired = false;
  let isOver = false;
  const timer = setTimeout(() => {
    hasFired = true;
    say(`the time limit of ${formatDuration(timeoutMs)} is up, so the session is stopped. Raise it with --timeout.`);
    // With no supervisor, the command itself still gets TERM, which this process passes on.
    ask('session.stop', { id, timeoutMs }, { timeoutMs: STOP_MS }).catch(() => isOver || process.kill(process.pid));
  }, timeoutMs);
  return (): boolean => {
    isOver = true;
    clearTimeout(timer);
    return hasFired;
  };
}
