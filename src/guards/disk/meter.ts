import { type DiskFloor, floorOn } from '../../base/config/sections/disk-floor.js';
import type { Table } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { Clock } from '../../system/clock.js';
import type { ProcessSource } from '../../system/source.js';
import type { Glance } from '../snapshot.js';
import type { Followed } from './blame.js';
import { mainFileOf } from './main-file.js';
import { MemoryFiles } from './memory-files.js';
import { type DiskReading, type Loss, NO_WRITERS, type Writing } from './reading.js';
import { stopPoint } from './rule.js';
import type { Volume } from './volume.js';
import { Volumes } from './volumes.js';
import { writersOf } from './writers.js';

/** The wait between two looks is this many times the cost of the last, within bounds. */
const REST = { least: 15, costs: 3, most: 250 } as const;
/** How long the mounts and the floors are taken as unchanged. The free space may be read every millisecond. */
const REFRESH_MS = 1000;
/** A call that has announced itself is found by a pass within this time. */
const STARTING_MS = 1000;

/** Who could write just now. */
export interface DiskUsers extends Pick<Glance, 'sessions' | 'activity' | 'settingsOf'> {
  /** The workspaces of the leftovers that are under the guards. */
  leftovers: readonly { workspace: string }[];
}

/** Reads the free space, and keeps account of who has taken it. It decides nothing. */
export class DiskMeter {
  readonly volumes: Volumes;
  readonly memoryFiles: MemoryFiles;
  /** The floor of each session and leftover, as of the last refresh. */
  #floors = new WeakMap<object, DiskFloor>();
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #startingUntil = Number.NEGATIVE_INFINITY;
  #restingUntil = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly source: ProcessSource,
    private readonly clock: Clock,
    state: string,
  ) {
    this.volumes = new Volumes(source.disks, clock);
    this.memoryFiles = new MemoryFiles(source.disks, this.volumes, clock, state);
  }

  /** While this holds, calls ask before they start, so that the free space is known from before their first write. */
  get isTight(): boolean {
    return this.volumes.all.some(({ isTight }) => isTight);
  }

  /** Opens the accounts of a call that its helper has announced. */
  noteStart(users: DiskUsers, call: string, isYetToRun: boolean): DiskReading {
    this.#startingUntil = this.clock.elapsed() + STARTING_MS;
    this.measure(users);
    for (const volume of this.volumes.all) volume.noteStart(call, isYetToRun);
    return this.#reading();
  }

  /** The cheap reading, for the time between passes. */
  read(users: DiskUsers): DiskReading {
    if (!this.#hasWriters(users)) return NO_WRITERS;
    this.measure(users);
    return this.#reading();
  }

  /** The reading of a pass. It also looks at who has written, on the file systems where that has come to matter. */
  look(users: DiskUsers, units: readonly Unit[], table: Table): { disks: DiskReading; losses: Loss[] } {
    this.#startingUntil = Number.NEGATIVE_INFINITY;
    const hasWriters = this.#hasWriters(users);
    if (!hasWriters && users.sessions.length === 0) return { disks: NO_WRITERS, losses: [] };
    this.measure(users);
    if (!hasWriters) return { disks: this.#reading(), losses: [] };
    const due = this.volumes.all.filter(({ wantsLook }) => wantsLook);
    if (due.length === 0 && !this.memoryFiles.hasNews) return { disks: this.#reading(), losses: [] };

    const startedAt = this.clock.elapsed();
    const writers = writersOf(users.sessions, units, table);
    const losses = due.map((volume): Loss => {
      const { followed, loss } = volume.look(writers, table);
      volume.writing = followed.flatMap((one) => this.#writingOf(one, volume, users));
      return { volume: volume.reading(), bytes: loss };
    });
    this.memoryFiles.follow(writers);
    if (due.length > 0) {
      const now = this.clock.elapsed();
      this.#restingUntil = now + Math.min(REST.most, Math.max(REST.least, REST.costs * (now - startedAt)));
    }
    return { disks: this.#reading(), losses };
  }

  measure(users: DiskUsers): void {
    if (this.clock.elapsed() - this.#refreshedAt > REFRESH_MS) {
      this.#refreshedAt = this.clock.elapsed();
      this.volumes.refresh();
      this.#floors = new WeakMap();
    }
    const floorOf = (user: { kind?: string; workspace: string }): DiskFloor => {
      const floor = this.#floors.get(user) ?? users.settingsOf(user.kind, user.workspace).limits.disk_floor;
      this.#floors.set(user, floor);
      return floor;
    };
    const floors = [...users.sessions, ...users.leftovers].map(floorOf).filter((floor) => floor !== 'auto');
    for (const { workspace } of users.sessions) this.volumes.noteWorkspace(workspace);
    const hasWriters = this.#hasWriters(users);
    for (const volume of this.volumes.all) {
      volume.floor = Math.max(0, ...floors.map((floor) => floorOn(volume.space.total, floor)));
      volume.measure(hasWriters);
    }
  }

  #hasWriters({ activity, sessions, leftovers }: DiskUsers): boolean {
    if (activity === 'working' || leftovers.length > 0 || this.clock.elapsed() < this.#startingUntil) return true;
    return sessions.some(({ state }) => state === 'stopping');
  }

  #reading(): DiskReading {
    const volumes = this.volumes.all.map((volume) => volume.reading());
    return { volumes, isResting: this.clock.elapsed() < this.#restingUntil };
  }

  #writingOf({ writer: { unit }, account }: Followed, volume: Volume, { settingsOf }: DiskUsers): Writing[] {
    const { before, latest, copies } = account;
    if (!unit || latest === 0) return [];
    const { free, total } = volume.space;
    const floor = settingsOf(unit.agent, unit.workspace).limits.disk_floor;
    const credits = copies.length > 0 ? copies : [...account.credits.values()];
    const writing: Writing = {
      unit,
      before,
      latest,
      stopPoint: stopPoint(before, floor, total),
      usersFloor: floor === 'auto' ? undefined : floorOn(total, floor),
      throughAgent: copies.length > 0,
      mainFile: () => mainFileOf(unit, credits, before - free, volume, this.source),
    };
    return [writing];
  }
}
