import type { Identity, MachineMemory, Usage } from '../../system/types.js';
import type { Enclosure } from '../reaper.js';
import type { Group, ProcessInfo, Table } from '../table.js';
import type { SessionUnit } from '../unit.js';
import type { Breach } from './breach.js';

/** What enforces caps: the kernel through cgroups or Job Objects, or Berth itself by polling. */
export type Level = 'cgroup' | 'job' | 'watchdog';

/** The part of a session's record that containment needs. */
export interface ContainedSession {
  readonly id: string;
  readonly tree: string;
  readonly since: number;
  readonly launcher: Identity | null;
  /** What `enclose` answered. */
  readonly grouped: boolean;
  readonly caps: Readonly<{ callMemory: number; callTasks: number; treeMemory: number; treeTasks: number }>;
}

/** A broker, or a process that has outlived its session. Either has caps of its own, outside every tree. */
export interface ContainedDaemon {
  readonly name: string;
  readonly mark: number;
  /** What `encloseDaemon` answered. */
  readonly grouped: boolean;
  readonly terms: Readonly<Usage>;
}

/** All that the sessions run, as of one survey. */
export interface Workload {
  sessions: readonly ContainedSession[];
  units: readonly SessionUnit[];
  /** By the unit's id, the bytes that it has written to files in RAM. */
  filesInMemory: ReadonlyMap<string, number>;
  table: Table;
  totalMemory: number;
  machine: MachineMemory | undefined;
}

export interface Account extends Usage {
  cpuMs: number;
  peakMemory: number;
  peakTasks: number;
}

export interface Finding {
  session: ContainedSession;
  /** Absent where the kernel killed an MCP server or a hook that can no longer be named. */
  unit: SessionUnit | undefined;
  breach: Breach;
  /** False if the kernel has ended the offender already, so that there is only something to report. */
  mustStop: boolean;
  /** The kernel has killed one of its processes. */
  kernelKilled?: boolean;
}

export interface Inspection {
  accounts: Map<SessionUnit, Account>;
  findings: Finding[];
  /** How much the machine's use could grow before the next inspection is due. */
  headroom: Usage;
}

export interface EncloseOptions {
  parent: ContainedSession | undefined;
  /** The agent manages cgroups of its own, which Berth must not fight. */
  ownCgroups: boolean;
}

/** `agent` and `kept` are outside every cap. A `child` of the agent, which no call started, is under its tree's ceiling. */
export type Role = 'agent' | 'child' | 'kept';

/** How processes are held and capped on this machine. Nothing outside this folder knows which back end it has. */
export interface Containment {
  readonly level: Level;
  /** A session can have less than the machine offers. */
  levelOf(session: ContainedSession): Level;
  groupOf(pid: number): Group | undefined;

  /** Called for each session that is opened, or taken over from an earlier supervisor. */
  adopt(session: ContainedSession): void;
  /** Puts a new session's first processes in a group. `ungrouped` is by design, and `failed` is worth a notice. */
  enclose(
    session: ContainedSession,
    first: readonly Identity[],
    options: EncloseOptions,
  ): Promise<'grouped' | 'ungrouped' | 'failed'>;
  /** Whether being contained marks a process as the session's, in place of a tag. */
  marksProcesses(session: ContainedSession): boolean;
  /** Moves a process to where its role belongs. True if it moved. */
  place(session: ContainedSession, member: ProcessInfo, role: Role): boolean;
  /** Gives a session that has become a root, or has a new one, the ceiling of its new tree. */
  moveToTree(session: ContainedSession, members: readonly ProcessInfo[]): void;
  /** Those of these freed processes that can't leave the session's container. */
  stuckInside<Freed extends Identity>(session: ContainedSession, freed: readonly Freed[]): Freed[];
  /** Where a call's wrapper makes the call's own group. Only the wrapper may interpret it. */
  callSite(session: ContainedSession): string | undefined;
  /** Where the session's uncapped processes live. Only the login anchor may interpret these. */
  anchors(session: Pick<ContainedSession, 'id' | 'tree' | 'grouped'>): string[];
  enclosure(session: ContainedSession, call?: number): Enclosure | undefined;
  inspect(workload: Workload): Inspection;
  /** While calls are busy, puts them behind the agents for the CPU. Absent where the kernel has no weights. */
  weighCalls?(areBusy: boolean): void;
  /** Gives up what was held for one call, or for the whole session. It is safe to repeat. */
  release(session: ContainedSession, call?: number): void;
  /** Gives up what is still held for any session but these. */
  sweep(live: readonly ContainedSession[]): void;

  /** True if the kernel now enforces the daemon's caps. */
  encloseDaemon(daemon: ContainedDaemon, members: readonly Identity[]): boolean;
  /** Which of its caps a running daemon has passed, where the kernel does not enforce them. */
  inspectDaemon(daemon: ContainedDaemon, family: readonly ProcessInfo[]): { passed?: keyof Usage; headroom: Usage };
  /** Which cap the kernel has enforced on a daemon, if any. It explains why the daemon has died. */
  capEnforcedOn(daemon: ContainedDaemon): keyof Usage | undefined;
  releaseDaemon(daemon: ContainedDaemon): void;
}
