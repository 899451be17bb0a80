import type { ListedMemoryFile } from '../client/messages/listing.js';
import { type DiskFloor, floorOn } from '../config/sections/disk-floor.js';
import type { Breach } from '../limits/breach.js';
import type { Survey } from '../ownership/census.js';
import type { Claim } from '../ownership/claims.js';
import type { Participant, Wish } from '../ownership/engine.js';
import type { DiskSource } from '../platform/disk-types.js';
import type { SessionParts } from '../sessions/parts.js';
import { callId, type Session } from '../sessions/session.js';
import { MemoryFiles } from './memory-files.js';
import { Stops } from './stop.js';
import { suspectsAmong } from './suspects.js';
import { findCulprit } from './verdict.js';
import type { Volume } from './volume.js';
import { Volumes } from './volumes.js';
import { explainFilesAtCap, mainFileOf } from './wording.js';
import { isOver, writersOf } from './writers.js';

/** How often the free space is read while a floor is near. At other times the supervisor's own ticks do. */
const HURRIED_MS = 20;
/** The wait between two looks is this many times the cost of the last, within bounds. */
const REST = { least: HURRIED_MS, costs: 3, most: 250 } as const;
/** How long the mounts and the config are taken as unchanged. */
const REFRESH_MS = 1000;
/** A call that has announced itself is found by a pass within this time. */
const STARTING_MS = 1000;

export type FloorOf = (session: Session) => DiskFloor;

/** The disks' part in a pass. It must act before the sessions do, which count a call's files and retire the call. */
export class DiskParticipant implements Participant {
  readonly #volumes: Volumes;
  readonly #memory: MemoryFiles;
  readonly #stops: Stops;
  /** Each session's floor by the config as it was at the last refresh. */
  readonly #floors = new Map<Session, DiskFloor>();
  #floorOf: FloorOf;
  /** The reaper signals in the pass after the one that ordered the stop, and the call writes on until then. */
  #isSignalDue = false;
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
    this.#stops = new Stops(parts, source, (path) => this.#volumes.isWatched(path));
  }

  claims(): Claim[] {
    return [];
  }

  /** Takes the reading from which a new call's writes are counted. */
  callStarted(): void {
    this.#startingUntil = this.#elapsed + STARTING_MS;
    this.#measure();
  }

  poll(): Wish {
    if (this.#isSignalDue) return { urgency: 'now' };
    if (!this.#hasCalls && this.#elapsed > this.#startingUntil) return { urgency: 'none' };
    this.#measure();
    const { all } = this.#volumes;
    const isUrgent = this.#hasCalls && all.some((volume) => volume.isUrgent);
    const isHurried = isUrgent || all.some(({ gauge }) => gauge.isHurried);
    const isDue = (isUrgent || (isHurried && !this.#hasCalls)) && this.#elapsed >= this.#restingUntil;
    return { urgency: isDue ? 'now' : 'none', pollInMs: isHurried ? HURRIED_MS : undefined };
  }

  act(survey: Survey): undefined {
    this.#isSignalDue = false;
    this.#stops.followUp();
    this.#startingUntil = Number.NEGATIVE_INFINITY;
    if (this.#hasCalls) this.#measure();
    this.#memory.checkAfterCalls(this.parts.store.all);
    const due = this.#hasCalls ? this.#volumes.all.filter((volume) => volume.wantsLook) : [];
    if (due.length === 0 && !this.#memory.isHeldByCalls && !this.#memory.hasUnexplained) return;
    const startedAt = this.#elapsed;
    const writers = this.parts.store.all.flatMap((session) => writersOf(session, survey));
    this.#memory.collect(new Set(writers.map(({ id }) => id)));
    for (const volume of due) {
      const { freed } = volume;
      const look = volume.look(writers, survey);
      this.#enforceFloor(volume);
      if (volume.mount.inMemory) this.#memory.noteUnexplained(volume, look, freed);
    }
    this.#memory.presume(writers);
    this.#memory.collect(new Set(writers.filter((writer) => !isOver(writer)).map(({ id }) => id)));
    this.#memory.charge(writers);
    if (due.length === 0) return;
    const restMs = Math.min(REST.most, Math.max(REST.least, REST.costs * (this.#elapsed - startedAt)));
    this.#restingUntil = this.#elapsed + restMs;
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
    if (this.#memory.isHeldByCalls || this.#volumes.all.some((volume) => volume.wantsLook)) this.parts.engine.passNow();
    const id = callId(session, call);
    const left = this.#memory.left();
    const own = [...this.#memory.heldBy(id), ...left.filter((file) => file.call === id)];
    const others = scope === 'call' ? [] : left.filter((file) => file.call !== id);
    return explainFilesAtCap(own, others, session.record.grouped && scope !== 'machine');
  }

  get #elapsed(): number {
    return this.parts.engine.clock.elapsed();
  }

  get #hasCalls(): boolean {
    return this.parts.store.all.some(({ calls }) => calls.all.size > 0);
  }

  #floorFor(session: Session): DiskFloor {
    const floor = this.#floors.get(session) ?? this.#floorOf(session);
    this.#floors.set(session, floor);
    return floor;
  }

  #measure(): void {
    if (this.#elapsed - this.#refreshedAt > REFRESH_MS) {
      this.#refreshedAt = this.#elapsed;
      this.#volumes.refresh();
      this.#floorOf = this.readFloors();
      this.#floors.clear();
    }
    const floors = [...new Set(this.parts.store.all.map((session) => this.#floorFor(session)))];
    const highestFloor = (total: number): number => Math.max(0, ...floors.map((floor) => floorOn(total, floor)));
    for (const volume of this.#volumes.all) volume.measure(highestFloor);
  }

  #enforceFloor(volume: Volume): void {
    const { gauge, followed, recentLoss, mount } = volume;
    if (!gauge.isBelowFloor) return;
    const { free, total } = gauge.space;
    const suspects = suspectsAmong([...followed.values()], ({ session }) => floorOn(total, this.#floorFor(session)));
    const culprit = findCulprit(suspects, free, recentLoss);
    if (!culprit) return;
    const { writer, tally, floor, throughAgent } = culprit;
    const filling = { mount: mount.path, free, floor, file: mainFileOf(tally), throughAgent };
    if (!this.#stops.stop(writer, filling)) return;
    this.#isSignalDue = true;
    this.parts.engine.pollIn(0);
  }
}
