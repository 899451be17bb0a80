import type { Clock } from '../system/clock.js';
import { identityKey } from '../system/processes.js';
import type { ProcessSource } from '../system/source.js';
import type { Writes } from '../system/types.js';
import type { ProcessInfo } from './table.js';

const SAMPLE_MS = 100;
/** A fork storm must not slow its own stop. */
const MOST_WATCHED = 500;
/** A file's time comes from a clock that lags by a tick of the kernel. */
const FILE_TIME_LAG_MS = 20;

interface Sample {
  toDisk: number;
  toAnything: number;
  hasWritten: boolean;
}

const NOTHING_YET: Sample = { toDisk: 0, toAnything: 0, hasWritten: false };

/** Finds out which processes of one stop write files. Its first look, before TERM, only sets the mark. */
export class WriteWatch {
  #last: { elapsed: number; time: number; samples: Map<string, Sample> } | undefined;

  constructor(
    private readonly source: ProcessSource,
    private readonly clock: Clock,
  ) {}

  /** Those that have written since the last look. */
  writersAmong(targets: readonly ProcessInfo[]): ProcessInfo[] {
    const last = this.#last;
    const [elapsed, time] = [this.clock.elapsed(), this.clock.now()];
    if (last && elapsed - last.elapsed < SAMPLE_MS) return [];
    const samples = new Map<string, Sample>();
    this.#last = { elapsed, time, samples };
    return targets.slice(0, MOST_WATCHED).filter((target) => {
      const writes = this.source.writes?.(target.pid);
      if (!writes) return false;
      const before = last?.samples.get(identityKey(target)) ?? NOTHING_YET;
      const wrote = !!last && hasProgressed(before, writes, last.time);
      const { toDisk, toAnything } = writes;
      samples.set(identityKey(target), { toDisk, toAnything, hasWritten: wrote || before.hasWritten });
      return wrote;
    });
  }
}

function hasProgressed(before: Sample, now: Writes, since: number): boolean {
  if (now.toDisk > before.toDisk || (before.hasWritten && now.awaitsDisk())) return true;
  // Either sign alone would mislead: the writes may have gone to a pipe, and the file may be another's work.
  return now.toAnything > before.toAnything && now.changedFileSince(since - FILE_TIME_LAG_MS);
}
