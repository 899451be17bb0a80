import type { NamedFile } from '../../engine/causes/limits.js';
import type { Clock } from '../../system/clock.js';
import { searchFiles } from '../../system/file-search.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { type Account, FILE_TIME_LAG_MS } from './account.js';
import { type LeftFile, LeftFiles, nameFiles, WORTH_NAMING } from './left-files.js';
import type { Volume } from './volume.js';
import type { Volumes } from './volumes.js';
import type { Writer } from './writers.js';

/** Files in RAM. Those that a running call was seen to write count as its memory, and the rest are only named. */
export class MemoryFiles {
  /** By the call's id, the bytes that it has in files, beyond those that its processes' memory includes already. */
  charges: ReadonlyMap<string, number> = new Map();
  readonly #left: LeftFiles;
  /** What each file system held when it was last searched. */
  readonly #searchedAt = new WeakMap<Volume, number>();

  constructor(
    private readonly source: DiskSource,
    private readonly volumes: Volumes,
    private readonly clock: Clock,
    state: string,
  ) {
    this.#left = new LeftFiles(state, (path) => volumes.isInMemory(path));
  }

  get hasLeftFiles(): boolean {
    return !this.#left.isEmpty;
  }

  /** Whether a call that ends now may have left something that is not on the list. */
  get hasNews(): boolean {
    return this.#inMemory.some(
      (volume) => this.#hasChanged(volume) || [...volume.accounts.values()].some(({ inFiles }) => inFiles > 0),
    );
  }

  /** What finished calls have left, as it is now. The largest comes first. */
  left(): readonly LeftFile[] {
    return this.#left.measure();
  }

  heldBy(id: string): NamedFile[] {
    const credits = this.#accountsOf(id).flatMap((account) => [...account.credits.values()]);
    return nameFiles(credits.filter(({ bytes }) => bytes > 0).map(({ file }) => file));
  }

  /** Brings the charges and the list of left files up to date with the accounts. */
  follow(writers: readonly Writer[]): void {
    const calls = writers.filter(({ unit }) => unit?.call !== undefined);
    this.#noteEnded(calls.filter(({ processes }) => processes.length === 0));
    this.charges = new Map(calls.map((call) => [call.id, this.#chargeOf(call)]));
  }

  #chargeOf({ id, processes }: Writer): number {
    const bytes = this.#accountsOf(id).reduce((sum, { inFiles }) => sum + inFiles, 0);
    const mapped = bytes > 0 ? processes.map(({ pid }) => this.source.mappedMemory?.(pid) ?? 0) : [];
    return Math.max(0, bytes - mapped.reduce((sum, one) => sum + one, 0));
  }

  /** Lists the files that changed while one of these calls ran. That is no proof, so it never leads to a stop. */
  #noteEnded(ended: readonly Writer[]): void {
    for (const volume of this.#inMemory) {
      const wrote = ended.some(({ id }) => volume.accounts.get(id)?.inFiles);
      if (ended.length === 0 || (!wrote && !this.#hasChanged(volume))) continue;
      this.#searchedAt.set(volume, volume.space.total - volume.space.free);
      for (const { id } of ended) volume.accounts.delete(id);
      const inUse = new Set([...volume.accounts.values()].flatMap(({ credits }) => [...credits.keys()]));
      const { files } = searchFiles(volume.mount.path, (path) => this.volumes.isInMemory(path));
      for (const { id: call, session, startedAt } of [...ended].sort((a, b) => b.startedAt - a.startedAt)) {
        const span = { from: startedAt - FILE_TIME_LAG_MS, to: this.clock.now() + FILE_TIME_LAG_MS };
        const own = files.filter(
          (file) => file.changedAt >= span.from && !inUse.has(file.id) && !this.#left.covers(file),
        );
        this.#left.add(nameFiles(own).map(({ path, size }) => ({ path, size, session: session ?? '', call, ...span })));
      }
    }
  }

  get #inMemory(): Volume[] {
    return this.volumes.all.filter(({ mount }) => mount.inMemory);
  }

  #hasChanged(volume: Volume): boolean {
    return Math.abs(volume.space.total - volume.space.free - (this.#searchedAt.get(volume) ?? 0)) >= WORTH_NAMING;
  }

  #accountsOf(id: string): Account[] {
    return this.#inMemory.flatMap(({ accounts }) => accounts.get(id) ?? []);
  }
}
