// One look at a file system, which credits its growth to those who are proven to have caused it. Proof is two signs
// together. A file that grows may be another's work, and a writer's count of bytes may have gone to a pipe.
import { dirname } from 'node:path';
import type { DiskSource, SeenFile, Written } from '../platform/disk-types.js';
import { type Search, searchFiles } from '../platform/file-search.js';
import { fileAt } from '../platform/seen-file.js';
import type { Bystanders } from './bystanders.js';
import { type Places, placesOf } from './places.js';
import type { Sightings } from './sightings.js';
import type { Crowd, Tally } from './tally.js';
import type { WriteCounter } from './write-counter.js';
import type { Writer } from './writers.js';

/** A file's time comes from a clock that lags by a tick of the kernel. */
export const FILE_TIME_LAG_MS = 20;
const PAGE_BYTES = 4096;
/** A fork storm must not slow the watch. */
const MOST_PROCESSES = 300;
const MOST_SEARCHES = 3;
const WORTH_A_SEARCH = 32 * 1024;
/** A count that takes in pipes is evidence only while it is at most this many times the growth. */
const MOST_MISMATCH = 4;
/** Over a longer time, such a count could match by chance. */
const LONGEST_LOOSE_WINDOW_MS = 10_000;
/** This many young entries, in folders too large to read, show a writer of many small files. */
const CROWD = { entries: 100, ageMs: 60_000 } as const;

/** A writer, with what is remembered about it on one file system. */
export interface Followed {
  writer: Writer;
  tally: Tally;
  counter: WriteCounter;
  sightings: Sightings;
  /** Its counters were read at the last look, or it has started since. */
  hasBaseline: boolean;
}

export interface Scene {
  source: DiskSource;
  bystanders: Bystanders;
  /** Whether a path lies on this file system. */
  within(path: string): boolean;
  /** The top folder, if the file system is in RAM. Such a one is small enough to be searched whole. */
  memoryRoot: string | undefined;
  /** The wall-clock times of the last look and of this one. */
  since: number;
  now: number;
  /** The free space that was lost in between. It is negative for a gain. */
  lost: number;
  /** The sizes that the last look saw, by the file's id. */
  sizes: ReadonlyMap<string, number>;
}

interface Reading extends Followed {
  written: Written | undefined;
  open: Map<string, SeenFile>;
}

/** What a search found to have grown. */
interface Growth {
  files: SeenFile[];
  crowd?: Crowd;
}

export class Look {
  /** The sizes for the next look. */
  readonly sizes = new Map<string, number>();
  /** The growth that has been credited so far, by the file's id. */
  readonly #explained = new Map<string, number>();
  #inCrowds = 0;

  constructor(readonly scene: Scene) {}

  /** What the file system lost that nobody has been credited with. */
  get unexplained(): number {
    return [...this.#explained.values()].reduce((rest, bytes) => rest - bytes, this.scene.lost - this.#inCrowds);
  }

  credit(followed: readonly Followed[]): void {
    // Of several that hold one file, whoever wrote most is credited first.
    const readings = followed.map((one) => this.#read(one)).sort((a, b) => this.#bytes(b) - this.#bytes(a));
    for (const reading of readings) this.#creditOpenFiles(reading);
    const suspects = readings.filter((one) => this.#isWorthASearch(one));
    for (const reading of suspects.slice(0, MOST_SEARCHES)) this.#creditClosedFiles(reading);
  }

  #read(followed: Followed): Reading {
    const { source, within, lost } = this.scene;
    const processes = followed.writer.processes.slice(0, MOST_PROCESSES);
    const files = processes.flatMap(({ pid }) => source.openForWriting(pid, within));
    // The counters come after the sizes, so that they cover all the growth that was seen.
    const written = followed.counter.read(processes);
    const open = new Map(files.map((file) => [file.id, file]));
    followed.tally.update(
      ({ id, path }) => {
        const file = open.get(id) ?? fileAt(path);
        return file?.id === id ? file : undefined;
      },
      Math.max(0, -lost),
    );
    for (const file of files) this.sizes.set(file.id, file.size);
    followed.sightings.note(files);
    return { ...followed, written, open };
  }

  /** The most that the writer can have put in files, by its own counters. */
  #bytes({ written }: Reading): number {
    return Math.max(written?.toAnything ?? 0, written?.toDisk ?? 0);
  }

  #isNew({ bornAt }: SeenFile, { startedAt }: Writer): boolean {
    return bornAt >= Math.max(this.scene.since, startedAt) - FILE_TIME_LAG_MS;
  }

  /** The growth that is still to be credited. Of a file that is older than the last look, the first sight shows none. */
  #growthOf(file: SeenFile, writer: Writer): number {
    const before = this.scene.sizes.get(file.id) ?? (this.#isNew(file, writer) ? 0 : file.size);
    return Math.max(0, file.size - before - (this.#explained.get(file.id) ?? 0));
  }

  /** Credits at most `most` bytes, and returns how many of those are left. */
  #creditFiles({ writer, tally }: Reading, files: readonly SeenFile[], most: number): number {
    let left = most;
    const growths = files.map((file) => ({ file, growth: this.#growthOf(file, writer) }));
    for (const { file, growth } of growths.sort((a, b) => b.growth - a.growth)) {
      const bytes = Math.min(growth, left);
      if (bytes <= 0) break;
      if (!tally.add(file, bytes)) tally.addToCrowd(dirname(file.path), bytes);
      this.#explained.set(file.id, (this.#explained.get(file.id) ?? 0) + bytes);
      left -= bytes;
    }
    return left;
  }

  #creditOpenFiles(reading: Reading): void {
    const { writer, written, open } = reading;
    const grown = [...open.values()].filter((file) => this.#growthOf(file, writer) > 0);
    // Without counters, the second sign is that nobody else could have written the file.
    if (written) this.#creditFiles(reading, grown, this.#bytes(reading));
    else this.#creditFiles(reading, this.#withoutOthers(grown, writer), Number.POSITIVE_INFINITY);
  }

  #withoutOthers(files: readonly SeenFile[], writer: Writer): SeenFile[] {
    return files.filter((file) => !this.scene.bystanders.holdFile(file, writer));
  }

  /**
   * What the writer wrote that its open files do not explain. `bytes` is exact where the system counts writes to this
   * kind of file system apart. Otherwise it takes in pipes, and the files can have grown by a page for each write.
   */
  #remainder({ written, tally }: Reading): { bytes: number; most: number; isExact: boolean } {
    const toDisk = this.scene.memoryRoot ? undefined : written?.toDisk;
    const bytes = (toDisk ?? written?.toAnything ?? 0) - tally.latest;
    const rounding = toDisk === undefined ? PAGE_BYTES * (written?.operations ?? 0) : 0;
    return { bytes, most: bytes + rounding, isExact: toDisk !== undefined };
  }

  #isWorthASearch(reading: Reading): boolean {
    const { since, now, lost } = this.scene;
    const { most, isExact } = this.#remainder(reading);
    const isTimely = isExact || now - Math.max(since, reading.writer.startedAt) < LONGEST_LOOSE_WINDOW_MS;
    // The figure for the whole file system is a little older than the sizes, so a small rest means nothing.
    const isOpen = this.unexplained > Math.abs(lost) / 4 || lost < 0;
    return reading.hasBaseline && isTimely && isOpen && most >= WORTH_A_SEARCH;
  }

  /** A script closes each file at once, and so is seldom caught with one open. */
  #creditClosedFiles(reading: Reading): void {
    const { writer, tally, open } = reading;
    const { within, memoryRoot } = this.scene;
    const places = placesOf(writer, tally, within);
    const search = searchFiles([...places.roots, ...(memoryRoot ? [memoryRoot] : [])], within);
    const closed = search.files.filter(({ id }) => !open.has(id));
    for (const file of closed) this.sizes.set(file.id, file.size);
    const files = closed.filter((file) => this.#growthOf(file, writer) > 0);
    const folder = this.#crowdedFolder(search, writer);
    // What a search could not read is put down to the crowd.
    const unread = Math.max(0, this.unexplained - this.#sizeOf({ files }, writer));
    const found: Growth = { files, crowd: folder === undefined ? undefined : { folder, bytes: unread } };
    const size = this.#sizeOf(found, writer);
    if (size === 0) return;
    const own = this.#hasRival(reading, size) ? this.#onOwnGround(found, reading, places) : found;
    const { bytes, most, isExact } = this.#remainder(reading);
    if (!isExact && bytes > MOST_MISMATCH * this.#sizeOf(own, writer)) return;
    const left = this.#creditFiles(reading, own.files, most);
    const inCrowd = Math.min(own.crowd?.bytes ?? 0, left);
    if (own.crowd && inCrowd > 0) tally.addToCrowd(own.crowd.folder, inCrowd);
    this.#inCrowds += inCrowd;
  }

  #sizeOf({ files, crowd }: Growth, writer: Writer): number {
    return files.reduce((total, file) => total + this.#growthOf(file, writer), crowd?.bytes ?? 0);
  }

  /**
   * The part of the growth that lies where this writer was caught writing, or in new files that its commands name. A
   * name is not enough for an older file, since `tail -f` names a log and writes just as much as is added to it.
   */
  #onOwnGround({ files, crowd }: Growth, { writer, sightings, open }: Reading, { isNamed }: Places): Growth {
    const wasCaughtAt = sightings.ground(open);
    const own = files.filter((file) => wasCaughtAt(file.path) || (this.#isNew(file, writer) && isNamed(file.path)));
    const isOwnCrowd = crowd && (wasCaughtAt(crowd.folder) || isNamed(crowd.folder) || own.length > files.length / 2);
    return { files: this.#withoutOthers(own, writer), crowd: isOwnCrowd ? crowd : undefined };
  }

  /** Whether another process wrote enough to have caused much of this growth. Counters alone then can't tell who did. */
  #hasRival(reading: Reading, growth: number): boolean {
    const { bystanders, memoryRoot } = this.scene;
    const amount = ({ toDisk, toAnything }: Written): number => (memoryRoot ? toAnything : (toDisk ?? toAnything));
    return bystanders.mostWritten(reading.writer, amount) >= Math.min(growth, this.#remainder(reading).bytes) / 2;
  }

  /** The folder with the most new entries, if a search was cut short among many that have stayed and still multiply. */
  #crowdedFolder({ folders, complete }: Search, { startedAt }: Writer): string | undefined {
    const { since, now } = this.scene;
    if (complete || !folders.some(({ changedAt }) => changedAt >= since - FILE_TIME_LAG_MS)) return undefined;
    const from = Math.max(startedAt, now - CROWD.ageMs) - FILE_TIME_LAG_MS;
    const counts = folders.map(({ path, changes }) => ({ path, young: changes.filter((at) => at >= from).length }));
    if (counts.reduce((total, { young }) => total + young, 0) < CROWD.entries) return undefined;
    return counts.reduce((most, one) => (one.young > most.young ? one : most)).path;
  }
}
