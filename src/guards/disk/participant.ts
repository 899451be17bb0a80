import { type DiskFloor, floorOn } from '../../base/config/sections/disk-floor.js';
import type { ListedMemoryFile } from '../../base/protocol/messages/listing.js';
import type { Survey } from '../../engine/census.js';
import type { Claim } from '../../engine/claims.js';
import type { Breach } from '../../engine/containment/breach.js';
import type { Participant, Wish } from '../../engine/engine.js';
import type { SessionParts } from '../../sessions/parts.js';
import { callId, firstTime, type Session } from '../../sessions/session.js';
import { guardedEntries } from '../../sessions/units.js';
import type { DiskSource } from '../../system/disk-types.js';
import type { Followed } from './blame.js';
import { Brake } from './brake.js';
import { mainFileOf } from './main-file.js';
import { MemoryFiles } from './memory-files.js';
import { findCulprit, stopPoint } from './rule.js';
import { Stops } from './stop.js';
import type { Volume } from './volume.js';
import { Volumes } from './volumes.js';
import { describeLowSpace, explainFilesAtCap } from './wording.js';
import { type Writer, writersIn } from './writers.js';

/** The free space is read this many times on the way to a stop, within these bounds, while it falls by a kilobyte a millisecond. */
const POLL = { times: 4, leastMs: 1, mostMs: 250, leastSpeed: 1024 } as const;
/** Where sessions work, a writer may start at any moment, at this many bytes a millisecond. */
const SUDDEN = { speed: 8 * 1024 ** 2, leastMs: 25 } as const;
/** The wait between two looks is this many times the cost of the last, within bounds. */
const REST = { least: 15, costs: 3, most: 250 } as const;
/** How long the mounts and the config are taken as unchanged. */
const REFRESH_MS = 1000;
/** A call that has announced itself is found by a pass within this time. */
const STARTING_MS = 1000;

export type FloorOf = (agent: string | undefined, workspace: string) => DiskFloor;

/** The disks' part in a pass. It must act before the sessions do, which count a call's files and retire the call. */
export class DiskParticipant implements Participant {
  readonly #volumes: Volumes;
  readonly #memory: MemoryFiles;
  readonly #stops: Stops;
  readonly #brake: Brake;
  /** Each session's floor and file system, as of the last refresh. */
  readonly #places = new Map<Session, { floor: DiskFloor; volume: Volume | undefined }>();
  #floorOf: FloorOf;
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #startingUntil = Number.NEGATIVE_INFINITY;
  #restingUntil = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly parts: SessionParts,
    source: DiskSource,
    private readonly readFloors: () => FloorOf,
  ) {
    this.#floorOf = readFloors();
    this.#volumes = new Volumes(source, parts.engine.clock);
    this.#memory = new MemoryFiles(source, this.#volumes, parts.engine.clock, parts.state);
    this.#brake = new Brake(parts.engine.source);
    this.#stops = new Stops(parts, source, (path) => this.#volumes.isWatched(path));
  }

  claims(): Claim[] {
    return [];
  }

  /** While this holds, calls ask before they start, so that the free space is known from before their first write. */
  get isTight(): boolean {
    return this.#volumes.all.some(({ isTight }) => isTight);
  }

  callStarted(id: string, isYetToRun: boolean): void {
    this.#startingUntil = this.#elapsed + STARTING_MS;
    this.#measure();
    for (const volume of this.#volumes.all) volume.noteStart(id, isYetToRun);
    const { urgency, pollInMs = POLL.mostMs } = this.#wish();
    if (urgency === 'now' || pollInMs < POLL.mostMs) this.parts.engine.pollIn(urgency === 'now' ? 0 : pollInMs);
  }

  poll(): Wish {
    // A stop that has been ordered continues its processes itself, once they have their TERM.
    if (this.parts.engine.reaper.beginning.length === 0) this.#brake.release();
    if (!this.#hasWriters) return { urgency: 'none' };
    this.#measure();
    for (const { hasPassedStop, writing, space } of this.#volumes.all) {
      for (const { unit, stopPoint } of hasPassedStop ? writing : [])
        if (space.free < stopPoint) this.#brake.apply(unit);
    }
    return this.#wish();
  }

  act({ table }: Survey): undefined {
    this.#stops.followUp();
    this.#startingUntil = Number.NEGATIVE_INFINITY;
    if (this.parts.store.all.length === 0 && !this.#hasWriters) return;
    this.#measure();
    if (!this.#hasWriters) return;
    for (const session of this.parts.store.all)
      if (session.calls.all.size > 0) this.#tellIfLow(session, this.#placeOf(session).volume);
    const due = this.#volumes.all.filter(({ wantsLook }) => wantsLook);
    if (due.length === 0 && !this.#memory.hasNews) return;
    const startedAt = this.#elapsed;
    const writers = writersIn(this.parts);
    for (const volume of due) {
      const { followed, loss } = volume.look(writers, table);
      this.#enforce(volume, followed, loss);
    }
    this.#memory.noteEnded(writers.filter(({ unit, processes }) => unit?.call && processes.length === 0));
    this.#memory.charge(writers);
    if (due.length === 0) return;
    const restMs = Math.min(REST.most, Math.max(REST.least, REST.costs * (this.#elapsed - startedAt)));
    this.#restingUntil = this.#elapsed + restMs;
    this.parts.engine.pollIn(this.#wish().pollInMs ?? POLL.mostMs);
  }

  tidy(): void {
    if (!this.#volumes.all.some(({ accounts }) => accounts.size > 0)) return;
    const writers = writersIn(this.parts);
    for (const volume of this.#volumes.all) volume.keepOnly(writers);
  }

  /** What finished calls have left in RAM. */
  filesInMemory(): ListedMemoryFile[] {
    if (!this.#memory.hasLeftFiles) return [];
    this.#measure();
    return this.#memory.left().map(({ path, size, session }) => ({ path, size, session }));
  }

  /** What to add to the explanation of a memory cap that has stopped this call. It is empty if files played no part. */
  explainCap(session: Session, call: number, { scope }: Breach): string {
    this.#measure();
    if (this.#memory.hasNews) this.parts.engine.passNow();
    const id = callId(session, call);
    const left = this.#memory.left();
    const own = [...this.#memory.heldBy(id), ...left.filter((file) => file.call === id)];
    const others = scope === 'call' ? [] : left.filter((file) => file.call !== id);
    return explainFilesAtCap(own, others, session.record.grouped && scope !== 'machine');
  }

  get #elapsed(): number {
    return this.parts.engine.clock.elapsed();
  }

  get #hasWriters(): boolean {
    const hasWork = ({ calls, record }: Session): boolean => calls.all.size > 0 || record.state === 'stopping';
    return (
      this.#elapsed < this.#startingUntil || this.parts.store.all.some(hasWork) || guardedEntries(this.parts).length > 0
    );
  }

  #wish(): Wish {
    const watched = this.#volumes.all.filter(({ isWatched }) => isWatched);
    const inUse = new Set([...this.#places.values()].map(({ volume }) => volume));
    const waits = watched.map((volume): number => {
      const { space, floor, nextStop, speed } = volume;
      const point = space.free > floor ? Math.max(floor, nextStop) : nextStop;
      const distance = space.free > point ? space.free - point : space.free;
      const sudden = inUse.has(volume) ? Math.max(SUDDEN.leastMs, distance / SUDDEN.speed) : POLL.mostMs;
      return speed < POLL.leastSpeed ? sudden : Math.min(sudden, Math.max(POLL.leastMs, distance / speed / POLL.times));
    });
    const hasRested = this.#elapsed >= this.#restingUntil;
    const isDue = watched.some(
      (volume) => volume.hasPassedStop || (volume.isUrgent && hasRested && !volume.isAboutToPassStop),
    );
    return { urgency: isDue ? 'now' : 'none', pollInMs: Math.min(POLL.mostMs, ...waits) };
  }

  #placeOf(session: Session): { floor: DiskFloor; volume: Volume | undefined } {
    const { kind, workspace } = session.record;
    const place = this.#places.get(session) ?? {
      floor: this.#floorOf(kind, workspace),
      volume: this.#volumes.holding(workspace),
    };
    this.#places.set(session, place);
    return place;
  }

  #floorFor({ session, unit }: Writer): DiskFloor {
    return session ? this.#placeOf(session).floor : this.#floorOf(undefined, unit?.workspace ?? '');
  }

  #measure(): void {
    if (this.#elapsed - this.#refreshedAt > REFRESH_MS) {
      this.#refreshedAt = this.#elapsed;
      this.#volumes.refresh();
      this.#floorOf = this.readFloors();
      this.#places.clear();
    }
    const floors = new Set(this.parts.store.all.map((session) => this.#placeOf(session).floor));
    for (const { record } of guardedEntries(this.parts)) floors.add(this.#floorOf(undefined, record.workspace));
    floors.delete('auto');
    const hasWriters = this.#hasWriters;
    for (const volume of this.#volumes.all) {
      volume.floor = Math.max(0, ...[...floors].map((floor) => floorOn(volume.space.total, floor)));
      volume.measure(hasWriters);
    }
  }

  /** The default floor stops nothing. The model and the user hear of it, once in a session. */
  #tellIfLow(session: Session, volume: Volume | undefined): void {
    if (!volume || this.#placeOf(session).floor !== 'auto') return;
    const { mount, space } = volume;
    if (space.free >= floorOn(space.total, 'auto') || !firstTime(session, `low ${mount.path}`)) return;
    const message = describeLowSpace(mount.path, space.free);
    session.calls.leaveLine(`berth: ${message}`);
    session.report.notices.push(message);
    this.parts.log({ event: 'low-disk', session: session.record.id, mount: mount.path, free: space.free, message });
  }

  #enforce(volume: Volume, followed: readonly Followed[], loss: number): void {
    const { free, total } = volume.space;
    const suspects = followed.flatMap(({ writer, account }) => {
      const { unit, session } = writer;
      const { before, latest } = account;
      if (!unit || latest === 0) return [];
      const floor = this.#floorFor(writer);
      return [{ unit, session, account, floor, before, latest, stopPoint: stopPoint(before, floor, total) }];
    });
    volume.writing = suspects;
    const culprit = findCulprit(suspects, free, loss);
    if (!culprit) {
      for (const { session } of suspects) if (session) this.#tellIfLow(session, volume);
      return;
    }
    const { unit, account, floor, before } = culprit;
    const throughAgent = account.copies.length > 0;
    const mount = volume.mount.path;
    const file = mainFileOf(unit, throughAgent ? account.copies : [...account.credits.values()], before - free, volume);
    const isUsersFloor = floor !== 'auto';
    const limit = isUsersFloor ? floorOn(total, floor) : culprit.stopPoint;
    this.#stops.stop(unit, { mount, free, limit, isUsersFloor, file, throughAgent });
  }
}
