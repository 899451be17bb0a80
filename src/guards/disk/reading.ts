// What a snapshot says about the file systems. meter.ts takes these readings.
import type { NamedFile } from '../../engine/causes/limits.js';
import type { Unit } from '../../engine/unit.js';
import type { Suspect } from './rule.js';

/** A unit that had a part in a file system's latest loss. */
export interface Writing extends Suspect {
  unit: Unit;
  /** The floor that the user has set for it, in bytes. */
  usersFloor: number | undefined;
  /** Its agent saves its output, and so writes on its behalf. */
  throughAgent: boolean;
  /** The file to name. Finding it may take a search of a folder. */
  mainFile(): NamedFile;
}

export interface VolumeReading {
  /** Where it is mounted. */
  mount: string;
  total: number;
  free: number;
  /** The highest floor that a user has set for it. */
  floor: number;
  /** How fast it has lately lost space, in bytes a millisecond. */
  speed: number;
  /** The workspaces of sessions that lie on it. */
  workspaces: ReadonlySet<string>;
  /** It has so little room that its writers are followed. */
  isWatched: boolean;
  /** Those that wrote at the last look, and the highest of their stop points. */
  writing: readonly Writing[];
  nextStop: number;
  /** Since the last look, the free space has fallen below that point, or by half of the way there. */
  hasPassedStop: boolean;
  hasFallenFar: boolean;
}

export interface DiskReading {
  /** Empty while nothing runs that could write. Between passes, an agent that makes no call does not count. */
  volumes: readonly VolumeReading[];
  /** The last look was costly enough that the next should wait. */
  isResting: boolean;
}

export const NO_WRITERS: DiskReading = { volumes: [], isResting: false };

/** What a file system lost between two looks at its writers. It is negative if space was freed. */
export interface Loss {
  volume: VolumeReading;
  bytes: number;
}
