import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';
import type { LogEvent } from '../base/log/events.js';
import { containFault } from '../base/log/faults.js';
import type { Presence } from '../engine/evidence.js';
import { connectedPorts } from '../system/connected-ports.js';
import { attempt } from '../system/errors.js';
import { processes } from '../system/processes.js';
import { HAS_SH } from '../system/programs.js';
import { addressOf } from './address.js';
import type { Container } from './container.js';
import { isNoteName, type Note, readNote } from './note.js';
import { ContainerFolder, type ContainerRecord, recordName } from './record.js';
import { type Surroundings, Tracker } from './tracker.js';
import type { ContainerWant } from './verdicts.js';

/** What the trackers need to know of sessions. */
export interface SessionsForContainers {
  /** Nothing unless the session is on record and has not ended. */
  workspaceOf(session: string): string | undefined;
  presences(): Presence[];
}

/** Turns the stand-ins' notes into records, and has a tracker for each record. Until a first note it does nothing. */
export class Trackers {
  readonly #trackers = new Map<string, Tracker>();
  readonly #folder: ContainerFolder;
  readonly #surroundings: Surroundings;
  #watcher: FSWatcher | undefined;

  constructor(
    state: string,
    private readonly sessions: SessionsForContainers,
    private readonly log: (event: LogEvent) => void,
  ) {
    this.#folder = new ContainerFolder(state);
    this.#surroundings = {
      folder: this.#folder,
      log,
      isLive: (session): boolean => sessions.workspaceOf(session) !== undefined,
      wantOf: (record, containers): ContainerWant | undefined => this.#wantOf(record, containers),
      isFollowedByOther: (tracker, container): boolean =>
        this.all.some(
          (other) => other !== tracker && other.record.session === tracker.record.session && other.follows(container),
        ),
      onDone: ({ session, address }): void => {
        this.#trackers.delete(recordName(session, address));
        this.#folder.remove(recordName(session, address));
      },
    };
    this.restore();
  }

  get all(): Tracker[] {
    return [...this.#trackers.values()];
  }

  /** Makes the folder, which the stand-ins do not, and writes every record. */
  restore(): void {
    // Windows has no stand-ins.
    if (!HAS_SH) return;
    this.#folder.create();
    this.#watcher?.close();
    const onChange = (_: string, name: string | null): void => {
      if (name === null || isNoteName(name)) containFault('reading a note of a container', () => this.read());
    };
    this.#watcher = attempt(() => watch(this.#folder.path, { persistent: false }, onChange).on('error', () => {}));
    for (const tracker of this.all) tracker.save();
  }

  /** Takes in the records that another supervisor left, and every note. `ending` is a session that has just ended. */
  read(ending?: { id: string; workspace: string }): void {
    const names = this.#folder.names();
    for (const name of names.filter((one) => one.endsWith('.json') && !this.#trackers.has(one))) this.#resume(name);
    for (const name of names.filter(isNoteName)) {
      const note = readNote(join(this.#folder.path, name));
      const workspace =
        note && (note.session === ending?.id ? ending.workspace : this.sessions.workspaceOf(note.session));
      if (note && workspace && this.#takeNote(note, workspace)) this.#folder.remove(name);
      else this.#folder.removeIfOld(name);
    }
  }

  #add(record: ContainerRecord): Tracker {
    const tracker = new Tracker(record, this.#surroundings);
    this.#trackers.set(recordName(record.session, record.address), tracker);
    return tracker;
  }

  #resume(name: string): void {
    const record = this.#folder.load(name);
    const realm = processes.realm();
    if (!record) return;
    if (record.realm !== realm) {
      // In another pid namespace its session may live on, out of sight.
      if (record.realm.split(' ')[0] === realm.split(' ')[0]) return;
      // A container can outlive a reboot. It is still listed, but whoever set it to restart wants it.
      for (const run of record.composeRuns) run.end ??= { at: record.heardAt, seen: false };
      Object.assign(record, { realm, end: undefined });
    }
    this.#add(record).resume();
  }

  /** False if the disk refused, so that the note must stay. */
  #takeNote(note: Note, workspace: string): boolean {
    const { session } = note;
    const address = addressOf(note);
    if (!address) {
      const message = `a container of session ${session} may not be listed or stopped, because Berth can't be sure which engine has it`;
      if (note.command !== 'compose-use') this.log({ event: 'problem', session, message });
      return true;
    }
    const blank = { heardAt: Date.now(), usesCompose: false, composeRuns: [], ownServices: [] };
    const tracker =
      this.#trackers.get(recordName(session, address)) ??
      this.#add({ version: 1, realm: processes.realm(), session, workspace, address, ...blank });
    return tracker.takeNote(note);
  }

  #wantOf({ workspace, composeRuns }: ContainerRecord, containers: readonly Container[]): ContainerWant | undefined {
    if (this.sessions.presences().some((session) => session.workspace === workspace)) return 'workspace';
    // Two folders can share a project's name, and two addresses an engine, so any use of Compose may be of these.
    const usesCompose = ({ record }: Tracker): boolean =>
      record.usesCompose && this.#surroundings.isLive(record.session);
    if (containers.some(({ compose }) => compose) && this.all.some(usesCompose)) return 'compose';
    if (composeRuns.some(({ end }) => !end) || containers.some(({ hasExec }) => hasExec)) return 'client';
    const ports = containers.flatMap((container) => container.ports);
    const connected = ports.length > 0 ? connectedPorts() : new Set<number>();
    return ports.some((port) => connected?.has(port) ?? true) ? 'client' : undefined;
  }
}
