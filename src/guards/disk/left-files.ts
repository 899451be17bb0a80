import { dirname, join, sep } from 'node:path';
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import type { NamedFile } from '../../engine/causes/limits.js';
import type { SeenFile } from '../../system/disk-types.js';
import { searchFiles } from '../../system/file-search.js';
import { asFolder, commonFolder } from './folders.js';

/** A smaller file is named only with others, by their folder. */
export const WORTH_NAMING: number = 1024 ** 2;
const MOST_KEPT = 50;

export const LeftFilesSchema = v.object({
  version: v.literal(1),
  /** A file counts as the call's for as long as its last change lies between `from` and `to`. */
  files: v.array(
    v.object({
      path: v.string(),
      size: v.number(),
      session: v.string(),
      call: v.string(),
      from: v.number(),
      to: v.number(),
    }),
  ),
});
export type LeftFile = v.InferOutput<typeof LeftFilesSchema>['files'][number];

/** The large files one by one, and the rest as one folder. The largest comes first. */
export function nameFiles(files: readonly SeenFile[]): NamedFile[] {
  const named: NamedFile[] = files.filter(({ size }) => size >= WORTH_NAMING);
  const small = files.filter(({ size }) => size < WORTH_NAMING);
  const size = small.reduce((total, file) => total + file.size, 0);
  const folders = small.map(({ path }) => dirname(path));
  if (size >= WORTH_NAMING) named.push({ path: asFolder(commonFolder(folders)), size });
  return named.sort((a, b) => b.size - a.size);
}

/** What finished calls have left on file systems in RAM. The list outlives the supervisor, as those files do. */
export class LeftFiles {
  readonly #stored: JsonFile<v.InferOutput<typeof LeftFilesSchema>>;
  #files: LeftFile[];

  constructor(
    state: string,
    private readonly isInMemory: (path: string) => boolean,
  ) {
    this.#stored = new JsonFile(join(state, 'files-in-memory.json'), LeftFilesSchema);
    this.#files = this.#stored.read()?.files ?? [];
  }

  get isEmpty(): boolean {
    return this.#files.length === 0;
  }

  /** Whether the file is on the list as it is now, by its name or its folder's. */
  covers({ path, changedAt }: SeenFile): boolean {
    const isNamedBy = (left: LeftFile): boolean =>
      left.path.endsWith(sep) ? path.startsWith(left.path) : path === left.path;
    return this.#files.some((left) => isNamedBy(left) && changedAt >= left.from && changedAt <= left.to);
  }

  add(added: readonly LeftFile[]): void {
    const byPath = new Map(this.#files.map((file) => [file.path, file]));
    for (const file of added) {
      const earlier = byPath.get(file.path);
      const isMore = earlier && file.path.endsWith(sep) && earlier.call !== file.call;
      byPath.set(file.path, isMore ? { ...file, from: earlier.from, size: earlier.size + file.size } : file);
    }
    this.#replace([...byPath.values()]);
  }

  /** Forgets what has been deleted or taken over, and brings the sizes up to date. The largest comes first. */
  measure(): readonly LeftFile[] {
    const measured = this.#files.map((file) => ({ ...file, size: this.#sizeOf(file) }));
    this.#replace(measured.filter(({ size }) => size >= WORTH_NAMING));
    return this.#files;
  }

  #sizeOf({ path, size, from, to }: LeftFile): number {
    const isNamedApart = (file: SeenFile): boolean =>
      file.path !== path && this.#files.some((one) => one.path === file.path);
    const { files, complete } = searchFiles(path, this.isInMemory);
    const own = files.filter((file) => file.changedAt >= from && file.changedAt <= to && !isNamedApart(file));
    const found = own.reduce((total, file) => total + file.size, 0);
    return complete || found === 0 ? found : Math.max(found, size);
  }

  #replace(files: LeftFile[]): void {
    const kept = files.sort((a, b) => b.size - a.size).slice(0, MOST_KEPT);
    if (JSON.stringify(kept) === JSON.stringify(this.#files)) return;
    this.#files = kept;
    this.#stored.write(this.isEmpty ? undefined : { files: kept });
  }
}
