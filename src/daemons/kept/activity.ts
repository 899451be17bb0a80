// Remembers when each process was last at work and last had a client. Times are on the clock that never steps.
import type { Engine } from '../../engine/engine.js';
import type { ProcessInfo, Table } from '../../engine/table.js';
import { identityKey, sameProcess } from '../../system/processes.js';
import type { Identity, Serving, Writes } from '../../system/types.js';

export const SAMPLE_MS = 200;
/** A leftover is idle once it has been seen at rest for this long. A job may pause between steps, and a server does not. */
export const REST_MS = { server: 400, other: 1200 } as const;
/** A process computes if it uses this share of a core, and enough time in all that rounding to ticks can't explain it. */
const COMPUTING = { share: 0.1, leastMs: 50 } as const;
/** A busy machine may give it less than that, but then it is ready to run at this many samples in a row. */
const RUNNING_SAMPLES = 3;
/** An event loop wakes itself by writing eight bytes, now and then. */
const WAKE_UP = { bytes: 8, mostInSample: 32 } as const;
/** A half-closed connection is not listed. When it shows again as closed, it must not pass for a new request. */
const HALF_CLOSED_MS = 30_000;
/** A fork storm must not slow the pass. Past this many processes, only CPU time is read. */
const MOST_READ = 200;
/** A file's time comes from a clock that lags by a tick of the kernel. */
const FILE_TIME_LAG_MS = 20;

/** The time between two samples. */
export interface Span {
  from: number;
  to: number;
}

export interface Work extends Identity {
  firstSampledAt: number;
  sampledAt: number;
  cpuMs: number;
  writes: Writes | undefined;
  runningSamples: number;
  /** The last spans in which it computed, in which it computed or wrote, and in which it used any CPU time at all. */
  computed?: Span;
  worked?: Span;
  stirred?: Span;
  /** The last span in which a child of its ended whose writes can't be known. */
  ranCommand?: Span;
}

export interface Use extends Identity {
  /** When each connection was last seen. One that closed long ago stays in the kernel's table for a minute. */
  connections: Map<string, number>;
  hadClient: boolean;
  usedAt?: number;
  /** Somebody has connected since the first look. */
  isReturnedTo: boolean;
}

function hasWritten({ toDisk, toAnything }: Writes, now: Writes, since: number): boolean {
  const bytes = now.toAnything - toAnything;
  if (now.toDisk > toDisk) return true;
  if (bytes <= 0) return false;
  const mayBeWakeUps = bytes % WAKE_UP.bytes === 0 && bytes <= WAKE_UP.bytes * WAKE_UP.mostInSample;
  return !mayBeWakeUps || now.changedFileSince(since - FILE_TIME_LAG_MS);
}

export class Activity {
  readonly #work = new Map<string, Work>();
  readonly #use = new Map<string, Use>();

  constructor(private readonly machine: Pick<Engine, 'source' | 'clock'>) {}

  workOf(processes: readonly Identity[]): Work[] {
    return processes.flatMap((one) => this.#work.get(identityKey(one)) ?? []);
  }

  useOf(processes: readonly Identity[]): Use[] {
    return processes.flatMap((one) => this.#use.get(identityKey(one)) ?? []);
  }

  /** On Linux a process's counters take in the children that it has waited for, so a script's short commands count. */
  sampleWork(processes: readonly ProcessInfo[]): void {
    const { source, clock } = this.machine;
    const now = clock.elapsed();
    for (const [index, one] of processes.entries()) {
      const { pid, start, cpuMs, running } = one;
      const last = this.#work.get(identityKey(one));
      if (last && now - last.sampledAt < SAMPLE_MS) continue;
      const writes = index < MOST_READ ? source.writes?.(pid) : undefined;
      const runningSamples = running ? (last?.runningSamples ?? 0) + 1 : 0;
      const work: Work = { pid, start, firstSampledAt: now, ...last, cpuMs, writes, runningSamples, sampledAt: now };
      this.#work.set(identityKey(one), work);
      if (!last) continue;
      const span = { from: last.sampledAt, to: now };
      const [usedMs, spanMs] = [cpuMs - last.cpuMs, now - span.from];
      const computes =
        usedMs >= Math.max(COMPUTING.leastMs, COMPUTING.share * spanMs) || runningSamples >= RUNNING_SAMPLES;
      if (usedMs > 0) work.stirred = span;
      if ((writes?.endedChildren ?? 0) > (last.writes?.endedChildren ?? Number.POSITIVE_INFINITY))
        work.ranCommand = span;
      if (computes) work.computed = span;
      if (computes || (writes && last.writes && hasWritten(last.writes, writes, clock.now() - spanMs)))
        work.worked = span;
    }
  }

  /** `isOutside` says whether a client is somebody else than a leftover. A closed connection names no client. */
  sampleUse(server: Identity, { clients, open, closed }: Serving, isOutside: (client: number) => boolean): void {
    const last = this.#use.get(identityKey(server));
    const isNew = (connection: string): boolean => !last?.connections.has(connection);
    const hadClient = clients.some((client) => client === 'outside' || isOutside(client));
    const hadRequest = closed.some(isNew) || (hadClient && (!last?.hadClient || open.some(isNew)));
    const now = this.machine.clock.elapsed();
    const connections = new Map([...(last?.connections ?? [])].filter(([, seenAt]) => now - seenAt < HALF_CLOSED_MS));
    for (const connection of [...open, ...closed]) connections.set(connection, now);
    this.#use.set(identityKey(server), {
      pid: server.pid,
      start: server.start,
      connections,
      hadClient,
      usedAt: hadClient || hadRequest ? now : last?.usedAt,
      isReturnedTo: !!last && (last.isReturnedTo || hadRequest),
    });
  }

  forgetEnded(table: Table): void {
    for (const memory of [this.#work, this.#use]) {
      for (const [key, one] of memory) if (!sameProcess(table.get(one.pid), one)) memory.delete(key);
    }
  }
}
