import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { logEvent } from '../base/log/events.js';
import { attempt, errorCode } from '../system/errors.js';
import { ensureDirectory, rename, replaceFile } from '../system/files.js';
import { processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { notedAgent } from './agent-note.js';
import { type CallFiles, callFilesIn } from './call-files.js';
import { forgetEnvironment } from './environment-file.js';
import { LEDGER_VERSION, type SessionRecord, SessionRecordSchema } from './record.js';
import type { RecordView } from './session.js';

const FOREIGN_RECORD_MS = 30 * 24 * 3600_000;

/** Where records outlive the supervisor. */
export interface Ledger {
  /** The boot and pid namespace whose records these are. */
  readonly realm: string;
  directory(id: string): string;
  callFiles(id: string): CallFiles;
  /** The agent that the session's launcher says it has started. */
  notedAgent(id: string): Identity | undefined;
  /** False if the disk refused. */
  save(record: RecordView): boolean;
  remove(id: string): void;
  /** The records of this realm, but for those that the caller already has. */
  load(has: (id: string) => boolean): SessionRecord[];
}

/** One directory per session: its record, and the files that its call wrapper uses. */
export class DiskLedger implements Ledger {
  readonly realm: string = processes.realm();

  constructor(private readonly state: string) {}

  directory(id: string): string {
    return join(this.state, 'sessions', id);
  }

  callFiles(id: string): CallFiles {
    return callFilesIn(this.directory(id));
  }

  notedAgent(id: string): Identity | undefined {
    return notedAgent(this.directory(id));
  }

  save(record: RecordView): boolean {
    return !!attempt(() => {
      ensureDirectory(join(this.directory(record.id), 'calls'));
      replaceFile(join(this.directory(record.id), 'session.json'), JSON.stringify(record));
      return true;
    });
  }

  remove(id: string): void {
    forgetEnvironment(this.directory(id));
    attempt(() => rmSync(this.directory(id), { recursive: true, force: true }));
  }

  load(has: (id: string) => boolean): SessionRecord[] {
    const ids = attempt(() => readdirSync(join(this.state, 'sessions'))) ?? [];
    return ids.filter((id) => !has(id)).flatMap((id) => this.#read(id) ?? []);
  }

  #read(id: string): SessionRecord | undefined {
    const file = join(this.directory(id), 'session.json');
    let text: string;
    try {
      text = readFileSync(file, 'utf8');
    } catch (error) {
      // A crash between the directory and its record leaves nothing worth keeping. Other errors may pass.
      if (errorCode(error) === 'ENOENT' && this.#age(id) > 60_000) this.remove(id);
      return undefined;
    }
    const raw = attempt(() => JSON.parse(text) as { version?: unknown } | null);
    const parsed = v.safeParse(SessionRecordSchema, raw);
    if (!parsed.success || parsed.output.id !== id) {
      this.#setAside(id, Number(raw?.version) > LEDGER_VERSION ? 'was written by a newer Berth' : 'is corrupt');
      return undefined;
    }
    if (parsed.output.realm === this.realm) return parsed.output;
    // After a reboot its processes are gone. In another pid namespace they may live on, out of sight.
    const rebooted = parsed.output.realm.split(' ')[0] !== this.realm.split(' ')[0];
    if (rebooted || this.#age(id) > FOREIGN_RECORD_MS) this.remove(id);
    return undefined;
  }

  #age(id: string): number {
    return Date.now() - (attempt(() => statSync(this.directory(id)).mtimeMs) ?? Date.now());
  }

  #setAside(id: string, fault: string): void {
    const path = join(this.state, 'set-aside', `${id}-${Date.now()}`);
    attempt(() => {
      ensureDirectory(join(this.state, 'set-aside'));
      rename(this.directory(id), path);
      const message = `the record of session ${id} ${fault}, so its processes are left alone. It is now in ${path}`;
      logEvent(this.state, { event: 'set-aside', session: id, path, message });
    });
  }
}
