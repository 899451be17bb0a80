import type { Note } from '../../../src/containers/note.js';
import type { BrokerRecord } from '../../../src/daemons/brokers/record.js';

export type StoredBroker = Pick<BrokerRecord, 'mark' | 'process' | 'since' | 'adopted'> & { stopping: boolean };

/** All that a new supervisor learns from the last one. */
export class Disk {
  /** Sessions' records as JSON, by id. */
  readonly records = new Map<string, string>();
  /** The agents that launchers have noted, by the id of their session. */
  readonly notedAgents = new Map<string, { pid: number; start: number }>();
  readonly #folders = new Map<string, Map<string, string>>();
  /** The records of what has outlived its session. */
  readonly kept = this.folder('/state/kept/records');
  readonly containerNotes = new Set<Note>();
  readonly brokers = new Map<number, StoredBroker>();
  /** The ids of the probes that are running. */
  readonly probes = new Set<string>();
  /** What each session holds outside its record. */
  readonly resources = { groups: new Set<string>(), files: new Set<string>() };
  readonly #callFiles = new Map<string, Map<number, { text: string; createdAt: number; changedAt: number }>>();

  /** Records as JSON, by name. */
  folder(path: string): Map<string, string> {
    if (!this.#folders.has(path)) this.#folders.set(path, new Map());
    return this.#folders.get(path);
  }

  callFilesOf(session: string) {
    const files = this.#callFiles.get(session) ?? new Map();
    this.#callFiles.set(session, files);
    return files;
  }

  appendToCall(session: string, call: number, line: string, now: number): void {
    const files = this.callFilesOf(session);
    const { text = '', createdAt = now } = files.get(call) ?? {};
    files.set(call, { text: `${text}${line}\n`, createdAt, changedAt: now });
  }
}
