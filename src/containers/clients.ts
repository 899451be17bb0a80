// The docker and Compose commands that a session ran. A stand-in knows only its pid, so time tells a later holder apart.
import { processes } from '../system/processes.js';
import type { ComposeRun } from './compose.js';

/** The kernel gives a process's start only to about a second. */
const START_ERROR_MS = 2000;
/** If a client was last seen longer ago than this, no supervisor was watching when it ended. */
const UNWATCHED_MS = 5000;
const SOONEST_CHECK_MS = 100;
export const LATEST_CHECK_MS = 2000;

/** The start of each client that has been recognised. It still holds after the clock is set, which `time` does not. */
const starts = new Map<string, number>();

/** Whether a process that had started by `time` still has this pid. */
export function runsSince(pid: number, time: number): boolean {
  const key = `${pid} ${time}`;
  const found = processes.stat(pid);
  const runs = found
    ? starts.get(key) === found.start || processes.startedAt(found.start) <= time + START_ERROR_MS
    : !processes.gone(pid);
  if (found && runs) starts.set(key, found.start);
  if (!runs) starts.delete(key);
  return runs;
}

/** Closes the time in which each run could create containers, if its client has gone. True if one has. */
export function closeEndedRuns(runs: readonly ComposeRun[], lastCheckedAt: number | undefined): boolean {
  const at = Date.now();
  const ended = runs.filter(({ pid, from, end }) => !end && !runsSince(pid, from));
  for (const run of ended) run.end = { at, seen: at - Math.max(run.from, lastCheckedAt ?? 0) < UNWATCHED_MS };
  return ended.length > 0;
}

/** `up -d` is over in a moment, and an attached `up` runs for hours, so a run is checked less often as it ages. */
export function nextCheckInMs({ from }: ComposeRun): number {
  return Math.min(LATEST_CHECK_MS, Math.max(SOONEST_CHECK_MS, (Date.now() - from) / 10));
}
