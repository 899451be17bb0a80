// The docker and Compose commands that a session ran. A stand-in knows only its pid, so time tells a later holder apart.
import type { ProcessSource } from '../system/source.js';
import type { ComposeRun } from './compose.js';

/** The kernel gives a process's start only to about a second. */
const START_ERROR_MS = 2000;
/** If a client was last seen longer ago than this, no supervisor was watching when it ended. */
const UNWATCHED_MS = 5000;

export class Clients {
  /** The start of each client that has been recognised. It still holds after the clock is set, which a time does not. */
  readonly #starts = new Map<string, number>();

  constructor(private readonly source: ProcessSource) {}

  /** Whether a process that had started by `time` still has this pid. */
  runsSince(pid: number, time: number): boolean {
    const { source } = this;
    const key = `${pid} ${time}`;
    const found = source.stat(pid);
    const runs = found
      ? this.#starts.get(key) === found.start || source.startedAt(found.start) <= time + START_ERROR_MS
      : !source.gone(pid);
    if (found && runs) this.#starts.set(key, found.start);
    if (!runs) this.#starts.delete(key);
    return runs;
  }

  /** Closes the time in which each run could create containers, if its client has gone. True if one has. */
  closeEndedRuns(runs: readonly ComposeRun[], lastCheckedAt: number | undefined, at: number): boolean {
    const ended = runs.filter(({ pid, from, end }) => !end && !this.runsSince(pid, from));
    for (const run of ended) run.end = { at, seen: at - Math.max(run.from, lastCheckedAt ?? 0) < UNWATCHED_MS };
    return ended.length > 0;
  }
}
