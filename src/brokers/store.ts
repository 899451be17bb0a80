import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { logEvent } from '../log/events.js';
import { ensureDirectory, readText, rename, replaceFile } from '../platform/files.js';
import { processes } from '../platform/processes.js';
import { attempt } from '../text/errors.js';
import { type BrokerRecord, BrokerRecordSchema } from './record.js';

const STRAY_FILE_MS = 7 * 24 * 3600_000;

/** One file for each broker, beside the logs. */
export class Store {
  readonly realm: string = processes.realm();
  readonly directory: string;

  constructor(private readonly state: string) {
    this.directory = join(state, 'brokers');
  }

  /** False if the disk refused. */
  save(mark: number, text: string): boolean {
    return !!attempt(() => {
      ensureDirectory(this.directory);
      replaceFile(this.#file(mark), text);
      return true;
    });
  }

  remove(mark: number): void {
    attempt(() => rmSync(this.#file(mark), { force: true }));
  }

  /** The records of this boot and pid namespace, but for those that the caller has. */
  load(has: (mark: number) => boolean): BrokerRecord[] {
    const marks = this.#names().flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []));
    return marks.filter((mark) => !has(mark)).flatMap((mark) => this.#read(mark) ?? []);
  }

  /** Removes what a reboot or a crash left, such as a log without a record. */
  tidy(wanted: readonly string[]): void {
    for (const file of this.#names().map((name) => join(this.directory, name))) {
      if (file.endsWith('.json') || wanted.some((path) => file.startsWith(path))) continue;
      attempt(() => Date.now() - statSync(file).mtimeMs > STRAY_FILE_MS && rmSync(file));
    }
  }

  #names(): string[] {
    return attempt(() => readdirSync(this.directory)) ?? [];
  }

  #file(mark: number): string {
    return join(this.directory, `${mark}.json`);
  }

  #read(mark: number): BrokerRecord | undefined {
    const text = readText(this.#file(mark));
    if (text === undefined) return undefined;
    const parsed = v.safeParse(
      BrokerRecordSchema,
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
      const message = `a broker's record is corrupt, or was written by a newer Berth. It is now in ${path}`;
      logEvent(this.state, { event: 'set-aside', path, message });
    });
  }
}
