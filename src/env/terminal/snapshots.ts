// What the start-up files exported after each of their last edits. An old terminal lacks both what the user has removed
// in it and what an edit has added since, and only this record tells the two apart.
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import { shortHash } from '../../system/hash.js';
import type { ProbeTarget } from '../probe/target.js';

const MAX_SNAPSHOTS = 16;

const SnapshotSchema = v.object({
  /** A hash of the shell and the home. */
  user: v.string(),
  editedAt: v.number(),
  /** The shell itself was asked. Otherwise the files were only read, which misses what an `eval` exports. */
  asked: v.boolean(),
  exports: v.array(v.string()),
});
const Stored = v.object({ version: v.literal(1), snapshots: v.array(SnapshotSchema) });
type StoredSnapshot = v.InferOutput<typeof SnapshotSchema>;

/** An export is the name of a variable, or a folder of PATH. */
export interface Snapshot {
  asked: boolean;
  has(exported: string): boolean;
}

/** A folder is part of a value, so only its hash is stored. */
function storedAs(exported: string): string {
  return /^\w+$/.test(exported) ? exported : `/${shortHash(exported)}`;
}

function userOf({ shell, base }: ProbeTarget): string {
  return shortHash(`${shell} ${base.HOME}`);
}

export class Snapshots {
  #loaded: StoredSnapshot[] | undefined;
  readonly #file: JsonFile<v.InferOutput<typeof Stored>>;

  constructor(path: string) {
    this.#file = new JsonFile(path, Stored);
  }

  add(target: ProbeTarget, editedAt: number, exports: Iterable<string>, asked: boolean): void {
    const user = userOf(target);
    const all = this.#all();
    const known = all.find((one) => one.user === user && one.editedAt === editedAt);
    if (known && (known.asked || !asked)) return;
    const stored = [...new Set([...(known?.exports ?? []), ...[...exports].map(storedAs)])];
    this.#loaded = [...all.filter((one) => one !== known), { user, editedAt, asked, exports: stored }].slice(
      -MAX_SNAPSHOTS,
    );
    this.#file.write({ snapshots: this.#loaded });
  }

  /** The files as a shell that started at this time found them, as far as that is on record. */
  at(target: ProbeTarget, time: number): Snapshot | undefined {
    const user = userOf(target);
    const earlier = this.#all().filter((one) => one.user === user && one.editedAt <= time);
    const [latest] = earlier.sort((a, b) => b.editedAt - a.editedAt);
    const exports = new Set(latest?.exports);
    return latest && { asked: latest.asked, has: (exported): boolean => exports.has(storedAs(exported)) };
  }

  #all(): StoredSnapshot[] {
    this.#loaded ??= this.#file.read()?.snapshots ?? [];
    return this.#loaded;
  }
}
