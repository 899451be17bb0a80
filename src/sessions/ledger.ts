import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { statIfPresent, UNWRITABLE } from '../base/store/files.js';
import { JsonFile } from '../base/store/json-file.js';
import { bestEffort, UNREACHABLE } from '../system/errors.js';
import { ensureDirectory, listIfPresent } from '../system/files.js';
import { isAlive, processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { notedAgent } from './admission/agent-note.js';
import { unjoinedRecord } from './admission/unjoined.js';
import { type CallFiles, callFilesIn } from './calls/files.js';
import { forgetEnvironment } from './environment-file.js';
import { type SessionRecord, SessionRecordSchema } from './record.js';
import type { RecordView } from './session.js';

/** How long the record of a session in another pid namespace is kept. */
const FOREIGN_RECORD_MS = 30 * 24 * 3600_000;
const EMPTY_FOLDER_MS = 60_000;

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
    const hasFolders = bestEffort(UNWRITABLE, () => ensureDirectory(join(this.directory(record.id), 'calls')) ?? true);
    return !!hasFolders && this.#file(record.id).write(record as SessionRecord);
  }

  remove(id: string): void {
    forgetEnvironment(this.directory(id));
    bestEffort([...UNWRITABLE, 'ENOTEMPTY'], () => rmSync(this.directory(id), { recursive: true, force: true }));
  }

  load(has: (id: string) => boolean): SessionRecord[] {
    const ids = listIfPresent(join(this.state, 'sessions'));
    return ids.filter((id) => !has(id)).flatMap((id) => this.#read(id) ?? []);
  }

  #path(id: string): string {
    return join(this.directory(id), 'session.json');
  }

  #file(id: string): JsonFile<SessionRecord> {
    const hasId = v.check((record: SessionRecord) => record.id === id);
    return new JsonFile(this.#path(id), v.pipe(SessionRecordSchema, hasId), {
      state: this.state,
      subject: `the record of session ${id}, whose processes Berth will not stop,`,
      // The whole folder goes, since its call files mean nothing without the record.
      setAside: () => ({ from: this.directory(id), to: join(this.state, 'set-aside', `${id}-${Date.now()}`) }),
    });
  }

  #read(id: string): SessionRecord | undefined {
    const hasJoined = !!statIfPresent(this.#path(id));
    const record = (hasJoined ? this.#file(id) : unjoinedRecord(this.state, id)).read();
    // A launcher that lives will join by itself.
    if (record?.realm === this.realm) return hasJoined || !isAlive(record.agent) ? record : undefined;
    if (this.#isAbandoned(id, record)) this.remove(id);
    return undefined;
  }

  #isAbandoned(id: string, record: SessionRecord | undefined): boolean {
    const age = Date.now() - (statIfPresent(this.directory(id))?.mtimeMs ?? Date.now());
    // After a reboot its processes are gone. In another pid namespace they may live on, out of sight.
    if (record) return processes.isOtherBoot(record.realm) || age > FOREIGN_RECORD_MS;
    // A crash between making the folder and writing its record leaves nothing worth keeping.
    const names = age > EMPTY_FOLDER_MS ? bestEffort(UNREACHABLE, () => readdirSync(this.directory(id))) : undefined;
    return !!names && !names.includes('session.json');
  }
}
