import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { logEvent } from '../base/log/events.js';
import { attempt } from '../system/errors.js';
import { ensureDirectory, listIfPresent, readText, rename, replaceFile } from '../system/files.js';
import { processes } from '../system/processes.js';

/** Where the records of brokers or of kept processes outlive the supervisor. */
export interface Records<Stored> {
  /** The boot and pid namespace whose records these are. */
  readonly realm: string;
  /** False if the disk refused. */
  save(mark: number, text: string): boolean;
  remove(mark: number): void;
  /** The records of this realm, but for those that the caller has. */
  load(has: (mark: number) => boolean): Stored[];
}

export interface RecordFilesOptions<Stored> {
  state: string;
  directory: string;
  schema: v.GenericSchema<unknown, Stored>;
  /** Whose records they are, for the log. */
  subject: string;
}

/** One file for each mark. */
export class RecordFiles<Stored extends { mark: number; realm: string }> implements Records<Stored> {
  readonly realm: string = processes.realm();

  constructor(private readonly options: RecordFilesOptions<Stored>) {}

  save(mark: number, text: string): boolean {
    return !!attempt(() => {
      ensureDirectory(this.options.directory);
      replaceFile(this.#file(mark), text);
      return true;
    });
  }

  remove(mark: number): void {
    attempt(() => rmSync(this.#file(mark), { force: true }));
  }

  load(has: (mark: number) => boolean): Stored[] {
    const names = listIfPresent(this.options.directory);
    const marks = names.flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []));
    return marks.filter((mark) => !has(mark)).flatMap((mark) => this.#read(mark) ?? []);
  }

  #file(mark: number): string {
    return join(this.options.directory, `${mark}.json`);
  }

  #read(mark: number): Stored | undefined {
    const text = readText(this.#file(mark));
    if (text === undefined) return undefined;
    const parsed = v.safeParse(
      this.options.schema,
      attempt(() => JSON.parse(text)),
    );
    if (!parsed.success || parsed.output.mark !== mark) return void this.#setAside(mark);
    if (parsed.output.realm === this.realm) return parsed.output;
    // After a reboot its processes are gone. In another pid namespace they may live on, out of sight.
    if (parsed.output.realm.split(' ')[0] !== this.realm.split(' ')[0]) this.remove(mark);
    return undefined;
  }

  #setAside(mark: number): void {
    const path = `${this.#file(mark)}.set-aside`;
    attempt(() => {
      rename(this.#file(mark), path);
      const message = `${this.options.subject}'s record is corrupt, or was written by a newer Berth. It is now in ${path}`;
      logEvent(this.options.state, { event: 'set-aside', path, message });
    });
  }
}
