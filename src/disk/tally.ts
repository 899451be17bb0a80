import type { SeenFile } from '../platform/disk-types.js';

const MOST_FILES = 1000;
/** How much of the earlier looks still counts at each new one, in telling who is filling a file system now. */
export const FADING = 0.6;

/** A file, and how much of it one writer is proven to have added. */
export interface Credit {
  file: SeenFile;
  bytes: number;
}

/** What a writer added to more files than can be followed one by one. */
export interface Crowd {
  folder: string;
  bytes: number;
}

/** What one writer has added to one file system, less what has been deleted since. */
export class Tally {
  /** By the file's id. */
  readonly credits = new Map<string, Credit>();
  crowd: Crowd | undefined;
  /** What it added at the last look. */
  latest = 0;
  /** What it added at the last few, with the older ones fading. */
  recent = 0;

  get total(): number {
    return [...this.credits.values()].reduce((total, { bytes }) => total + bytes, this.crowd?.bytes ?? 0);
  }

  get isEmpty(): boolean {
    return this.credits.size === 0 && !this.crowd;
  }

  clear(): void {
    this.credits.clear();
    this.crowd = undefined;
  }

  /** Begins a look. `current` gives a file as it is now, and `freed` is what the file system has gained. */
  update(current: (file: SeenFile) => SeenFile | undefined, freed: number): void {
    this.latest = 0;
    this.recent *= FADING;
    for (const [id, { file, bytes }] of this.credits) {
      const now = current(file);
      if (now) this.credits.set(id, { file: now, bytes: Math.min(bytes, now.size) });
      else this.credits.delete(id);
    }
    // Nobody can tell whose files were deleted, so the writer has the benefit of the doubt.
    if (this.crowd)
      this.crowd = this.crowd.bytes > freed ? { ...this.crowd, bytes: this.crowd.bytes - freed } : undefined;
  }

  /** False if the tally has no room for another file. */
  add(file: SeenFile, bytes: number): boolean {
    const earlier = this.credits.get(file.id);
    if (!earlier && this.credits.size >= MOST_FILES) return false;
    this.credits.set(file.id, { file, bytes: (earlier?.bytes ?? 0) + bytes });
    this.#count(bytes);
    return true;
  }

  addToCrowd(folder: string, bytes: number): void {
    this.crowd = { folder, bytes: (this.crowd?.bytes ?? 0) + bytes };
    this.#count(bytes);
  }

  #count(bytes: number): void {
    this.latest += bytes;
    this.recent += bytes;
  }
}
