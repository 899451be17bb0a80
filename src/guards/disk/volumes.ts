import type { Clock } from '../../system/clock.js';
import type { Mount } from '../../system/disk-types.js';
import type { DiskSource } from '../../system/interface/disks.js';
import { mountOf } from '../../system/mounts.js';
import { UNKNOWN } from '../../system/reading.js';
import { Volume } from './volume.js';

/** The local file systems that can be written, each once. */
export class Volumes {
  all: Volume[] = [];
  #mounts: readonly Mount[] = [];
  /** The workspaces whose file system has been looked up since the last refresh. */
  readonly #placed = new Set<string>();

  constructor(
    private readonly source: DiskSource,
    private readonly clock: Clock,
  ) {}

  isWatched(path: string): boolean {
    return mountOf(path, this.#mounts)?.volume !== undefined;
  }

  isInMemory(path: string): boolean {
    return !!mountOf(path, this.#mounts)?.inMemory;
  }

  holding(path: string): Volume | undefined {
    const id = mountOf(path, this.#mounts)?.volume;
    return this.all.find(({ mount }) => mount.volume === id);
  }

  noteWorkspace(path: string): void {
    if (this.#placed.has(path)) return;
    this.#placed.add(path);
    const volume = this.holding(path);
    if (volume) volume.workspaces = new Set([...volume.workspaces, path]);
  }

  /** Forgets the accounts of all but these writers. */
  keepOnly(writers: ReadonlySet<string>): void {
    for (const { accounts } of this.all) for (const id of accounts.keys()) if (!writers.has(id)) accounts.delete(id);
  }

  refresh(): void {
    const { source, clock } = this;
    this.#placed.clear();
    for (const volume of this.all) volume.workspaces = new Set();
    const mounts = source.mounts();
    if (mounts === UNKNOWN || mounts === this.#mounts) return;
    this.#mounts = mounts;
    const visible = new Map(mounts.map((mount) => [mount.path, mount]));
    const found = new Map<string, Volume>();
    for (const mount of [...visible.values()].sort((a, b) => a.path.length - b.path.length)) {
      const { volume: id, path } = mount;
      const space = id === undefined || found.has(id) ? undefined : source.spaceAt(path);
      if (id === undefined || !space) continue;
      const known = this.all.find((one) => one.mount.volume === id && one.mount.path === path);
      const within = (file: string): boolean => mountOf(file, this.#mounts)?.volume === id;
      found.set(id, known ?? new Volume(mount, space, { source, clock, within }));
    }
    this.all = [...found.values()];
  }
}
