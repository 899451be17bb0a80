// All that a guard may know. A snapshot is never changed, and a costly reading is taken once, when it is first asked for.
import type { Settings } from '../base/config/sections.js';
import type { Inspection } from '../engine/containment/containment.js';
import type { Table } from '../engine/table.js';
import type { Unit } from '../engine/unit.js';
import type { RecordView } from '../sessions/session.js';
import type { MachineMemory } from '../system/types.js';
import type { Diagnosis } from './diagnosis.js';
import type { DiskReading, Loss } from './disk/reading.js';
import type { FinishedTurn, Turn } from './turns/turn.js';

/** What is cheap enough to read between two passes, up to a thousand times a second. */
export interface Glance {
  /** The time on the wall clock, and on a clock that never steps. */
  readonly now: number;
  readonly elapsed: number;
  readonly sessions: readonly RecordView[];
  /** Whether calls run, or only something that rarely grows, or nothing at all. */
  readonly activity: 'working' | 'resting' | 'none';
  settingsOf(agent: string | undefined, workspace: string): Settings;
  /** The ceiling for all trees together. */
  readonly totalMemory: number;
  /** The machine as the agents have it, which in a container is the container. Absent where that can't be told. */
  readonly machine: MachineMemory | undefined;
  readonly cores: number;
  readonly disks: DiskReading;
}

/** The units, the config and the machine in one pass. */
export interface Snapshot extends Glance {
  /** Every process of the machine, the agents included. */
  readonly table: Table;
  readonly units: readonly Unit[];
  /** The memory that can't be reclaimed from a unit's processes. Below `nearEnough` bytes it is their resident size. */
  memoryOf(unit: Unit, nearEnough: number): number;
  /** The same by the slow reading, on which a stop can rest. */
  exactMemoryOf(unit: Unit): number;
  /** The bytes that calls have written to files in RAM, which their processes' memory leaves out. By the unit's id. */
  readonly filesInMemory: ReadonlyMap<string, number>;
  /** What the kernel or the watchdog has found at the fixed caps. */
  readonly inspection: Pick<Inspection, 'findings' | 'headroom'>;
  /** What the file systems that are short of space have lost since the last look, and to whom. */
  readonly losses: readonly Loss[];
  /** The calls whose command has not returned, and those whose command has since the last pass. */
  readonly turns: readonly Turn[];
  readonly finishedTurns: readonly FinishedTurn[];
  /** The ids of those of these calls that serve a client from outside, or may. */
  servingAmong(turns: readonly Turn[]): ReadonlySet<string>;
  /** The ids of those of these calls that hold a file lock which another process may need, or may hold one. */
  lockingAmong(turns: readonly Turn[]): ReadonlySet<string>;
  readonly diagnosis: Diagnosis;
}
