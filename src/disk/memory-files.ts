import type { Clock } from '../platform/clock.js';
import type { DiskSource, SeenFile } from '../platform/disk-types.js';
import { searchFiles } from '../platform/file-search.js';
import { fileAt } from '../platform/seen-file.js';
import type { Call } from '../sessions/calls.js';
import type { Session } from '../sessions/session.js';
import { type LeftFile, LeftFiles, nameFiles, WORTH_NAMING } from './left-files.js';
import { FILE_TIME_LAG_MS, type Followed, type Look } from './look.js';
import type { Tally } from './tally.js';
import type { Volume } from './volume.js';
import type { Volumes } from './volumes.js';
import type { Named } from './wording.js';
import { isOver, type Writer } from './writers.js';

/** Passes come more often than this while a call runs, so an older change is not one that a look has just missed. */
const LONGEST_PRESUMED_MS = 15_000;
/** A call that ran on for longer than this after a look would have been caught at its writing. */
const ENDING_MS = 1000;

function nameTally({ credits, crowd }: Tally): Named[] {
  const files = [...credits.values()].flatMap(({ file }) => fileAt(file.path) ?? []);
  return nameFiles(files, crowd);
}

/** Keeps the account of files in RAM: those of running calls count as their memory, and the rest are only named. */
export class MemoryFiles {
  readonly #left: LeftFiles;
  /** The recent growth that no look could explain: when it began, and the last look that found some. */
  readonly #unexplained = new Map<Volume, { since: number; look: Look }>();
  /** The ended calls after which the list has been checked. */
  readonly #checked = new WeakSet<Call>();

  constructor(
    private readonly source: DiskSource,
    private readonly volumes: Volumes,
    private readonly clock: Clock,
    state: string,
  ) {
    this.#left = new LeftFiles(
      state,
      (path) => volumes.isInMemory(path),
      (path, bytes) => volumes.holding(path)?.noteGone(bytes),
    );
  }

  get isHeldByCalls(): boolean {
    return this.#holdings.length > 0;
  }

  get hasUnexplained(): boolean {
    return this.#unexplained.size > 0;
  }

  get hasLeftFiles(): boolean {
    return !this.#left.isEmpty;
  }

  /** What finished calls have left, as it is now. The largest comes first. */
  left(): readonly LeftFile[] {
    return this.#left.measure();
  }

  /** A call may have replaced a listed file with one as large. The free space does not show that, but the list does. */
  checkAfterCalls(sessions: readonly Session[]): void {
    if (!this.hasLeftFiles) return;
    const calls = sessions.flatMap((session) => [...session.calls.all.values()]);
    const ended = calls.filter((call) => call.endedAt !== undefined && !this.#checked.has(call));
    for (const call of ended) this.#checked.add(call);
    if (ended.length > 0) this.#left.spotCheck();
  }

  /** The files that a running call is proven to have written. */
  heldBy(id: string): Named[] {
    return this.#holdings.flatMap(({ writer, tally }) => (writer.id === id ? nameTally(tally) : []));
  }

  /** Gives each call the bytes that it has in files, beyond those that its processes' memory includes already. */
  charge(writers: readonly Writer[]): void {
    const holdings = this.#holdings;
    for (const { id, call, processes } of writers) {
      if (!call) continue;
      const bytes = holdings.reduce((sum, { writer, tally }) => sum + (writer.id === id ? tally.total : 0), 0);
      const mapped = bytes > 0 ? processes.map(({ pid }) => this.source.mappedMemory?.(pid) ?? 0) : [];
      call.filesInMemory = Math.max(0, bytes - mapped.reduce((sum, one) => sum + one, 0));
    }
  }

  /** Moves to the list what any call has that is not among these. */
  collect(running: ReadonlySet<string>): void {
    for (const { writer, tally } of this.#holdings) {
      if (running.has(writer.id)) continue;
      this.#leave(writer, nameTally(tally));
      tally.clear();
    }
  }

  /**
   * Notes growth that no call is credited with. Its writer may have started or ended since the pass read the calls, and
   * so be known only to the next pass. An agent's share is included, because the system adds the bytes of a finished
   * call to the count of the agent that waited for it. So is the growth that took the place of what was `freed`.
   */
  noteUnexplained(volume: Volume, look: Look, freed: number): void {
    const agents = [...volume.followed.values()].filter(({ writer }) => !writer.call);
    const bytes = agents.reduce((total, { tally }) => total + tally.latest, look.unexplained + freed);
    if (bytes < WORTH_NAMING) return;
    this.#unexplained.set(volume, { since: this.#unexplained.get(volume)?.since ?? look.scene.since, look });
  }

  /**
   * A quick call is gone before any look can catch it writing. Growth that nobody explains is then put down to the call
   * during whose life the file changed. That is no proof, so it only ever gives a file a place in the list.
   */
  presume(writers: readonly Writer[]): void {
    const ended = writers.filter(isOver).sort((a, b) => b.startedAt - a.startedAt);
    for (const [volume, { since, look }] of this.#unexplained) {
      const { now: lookedAt } = look.scene;
      const suspects = ended.filter(
        ({ startedAt, call }) => startedAt <= lookedAt && (call?.endedAt ?? this.clock.now()) <= lookedAt + ENDING_MS,
      );
      if (this.clock.now() - lookedAt > LONGEST_PRESUMED_MS) this.#unexplained.delete(volume);
      else if (suspects.length > 0) this.#presumeOn(volume, look, since, suspects);
    }
  }

  #presumeOn({ mount, followed }: Volume, look: Look, since: number, ended: readonly Writer[]): void {
    const tallies = [...followed.values()].filter(({ writer }) => writer.call).map(({ tally }) => tally);
    const { files } = searchFiles([mount.path], (path) => this.volumes.isInMemory(path));
    const isClaimed = (file: SeenFile): boolean =>
      tallies.some(({ credits }) => credits.has(file.id)) || this.#left.covers(file);
    const unclaimed = new Set(files.filter((file) => !isClaimed(file)));
    for (const writer of ended) {
      // A call's own times are those of its file, and so come from the same clock.
      const from = Math.max(writer.startedAt, since - FILE_TIME_LAG_MS, this.clock.now() - LONGEST_PRESUMED_MS);
      const to = writer.call?.endedAt ?? this.clock.now();
      const inLife = [...unclaimed].filter(({ changedAt }) => changedAt >= from && changedAt <= to);
      for (const file of inLife) unclaimed.delete(file);
      this.#leave(writer, nameFiles(inLife.filter((file) => !look.scene.bystanders.holdFile(file, writer))));
    }
  }

  get #holdings(): Followed[] {
    const all = this.volumes.all.flatMap(({ mount, followed }) => (mount.inMemory ? [...followed.values()] : []));
    return all.filter(({ writer, tally }) => writer.call && !tally.isEmpty);
  }

  #leave({ id: call, session, startedAt }: Writer, files: readonly Named[]): void {
    const span = { from: startedAt - FILE_TIME_LAG_MS, to: this.clock.now() + FILE_TIME_LAG_MS };
    this.#left.add(files.map(({ path, size }) => ({ path, size, session: session.record.id, call, ...span })));
  }
}
