import { join } from 'node:path';
import * as v from 'valibot';
import { listIfPresent } from '../../system/files.js';
import { JsonFile } from './json-file.js';

/** Where the records of brokers, kept processes or containers outlive the supervisor. */
export interface Records<Stored> {
  /** False if the disk refused. */
  save(record: Stored): boolean;
  remove(name: string): void;
  /** Every record but those that the caller has. */
  load(has: (name: string) => boolean): Stored[];
}

export interface RecordFolderOptions<Stored> {
  /** The folder whose log hears of a corrupt or newer record. */
  state: string;
  directory: string;
  schema: v.GenericSchema<unknown, Stored>;
  /** The name of the record's file, without `.json`. */
  nameOf(record: Stored): string;
  /** What the log calls a record, such as "a broker's record". */
  subject: string;
}

/** A folder with one `JsonFile` for each record. */
export class RecordFolder<Stored extends { version: number }> implements Records<Stored> {
  constructor(private readonly options: RecordFolderOptions<Stored>) {}

  save(record: Stored): boolean {
    return this.#file(this.options.nameOf(record)).write(record);
  }

  remove(name: string): void {
    this.#file(name).write(undefined);
  }

  load(has: (name: string) => boolean): Stored[] {
    return listIfPresent(this.options.directory)
      .flatMap((file) => (file.endsWith('.json') ? file.slice(0, -'.json'.length) : []))
      .filter((name) => !has(name))
      .flatMap((name) => this.#file(name).read() ?? []);
  }

  #file(name: string): JsonFile<Stored> {
    const { state, directory, schema, nameOf, subject } = this.options;
    // A record under another's name would never be removed.
    const hasName = v.check((record: Stored) => nameOf(record) === name);
    return new JsonFile(join(directory, `${name}.json`), v.pipe(schema, hasName), { state, subject });
  }
}
