// The containers' part in a pass. An engine is slow to answer, so it is asked between passes, and a pass decides on
// its answer. Until a session has used an engine, all this does nothing.
import type { LogEvent } from '../base/log/events.js';
import { logFault } from '../base/log/faults.js';
import type { Records } from '../base/store/record-folder.js';
import type { StopCause } from '../engine/causes/cause.js';
import type { ContainerStop } from '../engine/enforcer.js';
import type { Decision, Engine, Participant, PollRequest } from '../engine/engine.js';
import type { Presence } from '../engine/evidence.js';
import { errorCode } from '../system/errors.js';
import { type Address, addressOf } from './address.js';
import { Clients } from './clients.js';
import { addComposeRun } from './compose.js';
import type { Container } from './container.js';
import type { ContainerEngine } from './engine.js';
import { type Demand, fateOf } from './fate.js';
import type { Note } from './note.js';
import type { NoteFolder } from './note-folder.js';
import { type ContainerRecord, recordName, type SessionEnd } from './record.js';
import { awaitedClients, hasNothingLeft, nextClientCheckAt, nextReadingAt } from './schedule.js';
import { Tracker, type TrackerEvents } from './tracker.js';

export interface ContainersOptions {
  engine: Engine;
  records: Records<ContainerRecord>;
  notes: Pick<NoteFolder, 'collect'>;
  connect(address: Address): ContainerEngine;
  /** The local TCP ports that have a connection. Nothing if that can't be read. */
  connectedPorts(): ReadonlySet<number> | undefined;
  /** Nothing unless the session is on record and has not ended. */
  workspaceOf(session: string): string | undefined;
  sessions(): readonly Presence[];
  log(event: LogEvent): void;
}

export class Containers implements Participant {
  readonly #trackers = new Map<string, Tracker>();
  readonly #clients: Clients;
  /** Those who wait for some trackers to come to rest. `until` is on the clock that never steps. */
  readonly #waits = new Set<{ trackers: readonly Tracker[]; until: number; resolve(): void }>();
  readonly #events: TrackerEvents = {
    isFollowedByOther: (tracker, container): boolean =>
      this.all.some(
        (other) => other !== tracker && other.record.session === tracker.record.session && other.follows(container),
      ),
    onFailure: (tracker, error): void => this.#logFailure(tracker, error),
    onNews: (tracker): void => void this.#save(tracker),
  };

  constructor(private readonly options: ContainersOptions) {
    this.#clients = new Clients(options.engine.source);
  }

  get all(): Tracker[] {
    return [...this.#trackers.values()];
  }

  restore(): void {
    for (const tracker of this.all) this.#save(tracker);
  }

  /** Takes in the records that another supervisor left, and every note. `ending` is a session that has just ended. */
  recover(ending?: { id: string; workspace: string }): void {
    const { records, notes, workspaceOf } = this.options;
    for (const record of records.load((name) => this.#trackers.has(name))) this.#resume(record);
    notes.collect((note) => {
      const workspace = note.session === ending?.id ? ending.workspace : workspaceOf(note.session);
      return !!workspace && this.takeNote(note, workspace);
    });
  }

  /** Follows the engine that a command is about to use. False if the disk refused the record. */
  takeNote(note: Note, workspace: string): boolean {
    const { engine, log } = this.options;
    const { session } = note;
    const address = addressOf(note);
    if (!address) {
      const message = `a container of session ${session} may not be listed or stopped, because Berth can't be sure which engine has it`;
      if (note.command !== 'compose-use') log({ event: 'problem', session, message });
      return true;
    }
    const blank = { heardAt: 0, usesCompose: false, composeRuns: [], ownServices: [] };
    const tracker =
      this.#trackers.get(recordName({ session, address })) ??
      this.#add({ version: 1, realm: engine.source.realm(), session, workspace, address, ...blank });
    const { record } = tracker;
    if (note.command === 'compose') record.composeRuns = addComposeRun(record.composeRuns, note);
    record.usesCompose ||= note.command !== 'label';
    record.heardAt = engine.clock.now();
    tracker.notedAt = record.heardAt;
    tracker.retry = undefined;
    return this.#save(tracker);
  }

  /**
   * The records say so before anything is stopped, so that after a crash the next supervisor goes on. `lingerMs` is as
   * they store it. It returns the session's trackers.
   */
  endSession(session: { id: string; workspace: string }, lingerMs: () => number | null): Tracker[] {
    this.recover(session);
    const own = this.all.filter(({ record }) => record.session === session.id && !record.end);
    for (const tracker of own) {
      tracker.record.end = { at: this.options.engine.clock.now(), lingerMs: lingerMs(), isSettled: false };
      tracker.retry = undefined;
      tracker.isStale = true;
      this.#save(tracker);
    }
    return own;
  }

  /** Resolves when these trackers' engines have answered and done their stops, or after `ms`. */
  untilAtRest(trackers: readonly Tracker[], ms: number): Promise<void> {
    const { engine } = this.options;
    engine.pollIn(0);
    return new Promise((resolve) => this.#waits.add({ trackers, until: engine.clock.elapsed() + ms, resolve }));
  }

  stopAction(tracker: Tracker, container: Container, cause: StopCause): ContainerStop {
    const { session, workspace } = tracker.record;
    // Somebody who asks while it is being stopped only waits for that.
    const isFirst = !tracker.stops.has(container.id);
    return {
      do: 'stop-container',
      container,
      cause,
      askEngine: (): Promise<void> => tracker.askToStop(container),
      log: (entry): void => void (isFirst && this.options.log({ session, workspace, ...entry })),
    };
  }

  busy(): boolean {
    const hasPlans = (one: Tracker): boolean => Number.isFinite(Math.min(nextReadingAt(one), nextClientCheckAt(one)));
    return this.all.some((tracker) => !tracker.isAtRest || hasPlans(tracker));
  }

  poll(): PollRequest {
    const { clock } = this.options.engine;
    const waits = this.all.map((tracker) => this.#advance(tracker, clock.now()));
    for (const wait of this.#waits) {
      const leftMs = wait.until - clock.elapsed();
      if (leftMs > 0 && !wait.trackers.every(({ isAtRest }) => isAtRest)) waits.push(leftMs);
      else if (this.#waits.delete(wait)) wait.resolve();
    }
    const urgency = this.all.some(({ isUndecided }) => isUndecided) ? 'now' : 'none';
    return { urgency, pollInMs: Math.min(...waits) };
  }

  decide(): Decision {
    const stops = this.all.flatMap((tracker) => {
      const { end } = tracker.record;
      return end && tracker.isUndecided ? this.#decideFates(tracker, end) : [];
    });
    return { stops };
  }

  /** Starts what is due for a tracker, and returns how long until more is. */
  #advance(tracker: Tracker, now: number): number {
    const { record } = tracker;
    if (!this.#isLive(tracker) && hasNothingLeft(tracker, now)) {
      this.#trackers.delete(recordName(record));
      this.options.records.remove(recordName(record));
      return Number.POSITIVE_INFINITY;
    }
    const wasClockSetBack = now < (tracker.clientsCheckedAt ?? 0);
    if (wasClockSetBack || now >= Math.min(nextClientCheckAt(tracker), nextReadingAt(tracker))) {
      const hasRunEnded = this.#clients.closeEndedRuns(record.composeRuns, tracker.clientsCheckedAt, now);
      const isGone = (pid: number): boolean => !this.#clients.runsSince(pid, record.end?.at ?? 0);
      tracker.clientsCheckedAt = now;
      tracker.isStale ||= hasRunEnded || (!tracker.reading && awaitedClients(tracker).some(isGone));
      if (hasRunEnded) this.#save(tracker);
    }
    if (now >= nextReadingAt(tracker)) tracker.read();
    return Math.min(nextClientCheckAt(tracker), nextReadingAt(tracker)) - now;
  }

  #decideFates(tracker: Tracker, end: SessionEnd): ContainerStop[] {
    const { record, containers, fates } = tracker;
    const { session, workspace } = record;
    const now = this.options.engine.clock.elapsed();
    tracker.isUndecided = false;
    const demand = end.lingerMs ? this.#demandFor(tracker) : undefined;
    if (demand) tracker.neededAt = now;
    const unneededMs = tracker.neededAt === undefined ? undefined : now - tracker.neededAt;
    const isClientAlive = (pid: number): boolean => this.#clients.runsSince(pid, end.at);
    const stops = containers.flatMap((container) => {
      const { id, name, image } = container;
      const fate = fateOf(container, { end, isClientAlive, demand, unneededMs });
      if (fate.do !== 'stop' && !end.isSettled && !fates.has(id)) {
        const message = `container ${name} (${image}) ${fate.reason}`;
        this.options.log({ event: 'spared', session, workspace, container: id, name, reason: fate.reason, message });
      }
      fates.set(id, fate);
      return fate.do === 'stop' ? this.stopAction(tracker, container, fate.cause) : [];
    });
    end.isSettled = tracker.readAt >= tracker.completeAt && containers.every(({ id }) => fates.get(id)?.do === 'leave');
    // A stop that keeps failing must not be tried ever sooner.
    if (stops.length === 0) tracker.retry = undefined;
    this.#save(tracker);
    return stops;
  }

  #demandFor({ record: { workspace, composeRuns }, containers }: Tracker): Demand | undefined {
    if (this.options.sessions().some((session) => session.workspace === workspace)) return 'workspace';
    // Two folders can share a project's name, and two addresses an engine, so any use of Compose may be of these.
    const usesCompose = (other: Tracker): boolean => other.record.usesCompose && this.#isLive(other);
    if (containers.some(({ compose }) => compose) && this.all.some(usesCompose)) return 'compose';
    if (composeRuns.some(({ end }) => !end) || containers.some(({ hasExec }) => hasExec)) return 'client';
    const ports = containers.flatMap((container) => container.ports);
    const connected = ports.length > 0 ? this.options.connectedPorts() : undefined;
    return ports.some((port) => connected?.has(port) ?? true) ? 'client' : undefined;
  }

  #isLive({ record }: Tracker): boolean {
    return this.options.workspaceOf(record.session) !== undefined;
  }

  /** Whatever has changed a record may also have made something due. False if the disk refused. */
  #save(tracker: Tracker): boolean {
    this.options.engine.pollIn(0);
    return this.all.includes(tracker) && this.options.records.save(tracker.record);
  }

  #add(record: ContainerRecord): Tracker {
    const { connect, engine } = this.options;
    const tracker = new Tracker(record, connect(record.address), engine.clock, this.#events);
    this.#trackers.set(recordName(record), tracker);
    engine.pollIn(0);
    return tracker;
  }

  #resume(record: ContainerRecord): void {
    const { source, clock } = this.options.engine;
    if (source.isOtherBoot(record.realm)) {
      // A container can outlive a reboot. It is still listed, but whoever set it to restart wants it.
      for (const run of record.composeRuns) run.end ??= { at: record.heardAt, seen: false };
      Object.assign(record, { realm: source.realm(), end: undefined });
    }
    // In another pid namespace its session may live on, out of sight.
    if (record.realm !== source.realm()) return;
    // Somebody may have needed an ended session's containers a moment ago.
    this.#add(record).neededAt = record.end && clock.elapsed();
  }

  #logFailure({ record: { session, end }, engine, retry }: Tracker, error: unknown): void {
    if (errorCode(error) !== 'engine') logFault('following containers', error, session);
    else if (end?.isSettled === false && !retry) {
      const message = `${engine.name} failed or did not answer about session ${session}'s containers, and will be asked again`;
      this.options.log({ event: 'problem', session, message });
    }
  }
}
