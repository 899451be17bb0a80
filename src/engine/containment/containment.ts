import { isFixed } from '../../base/config/memory-limit.js';
import { DEFAULT_CALL_TASKS } from '../../base/config/sections/limits.js';
import type { ProcessSource } from '../../system/source.js';
import type { Identity, MachineMemory, Usage } from '../../system/types.js';
import type { Enclosure } from '../reaper.js';
import type { Group, ProcessInfo, Table } from '../table.js';
import type { SessionUnit } from '../unit.js';
import { type Breach, leastOf, UNLIMITED } from './breach.js';
import { findBreaches } from './watchdog/breaches.js';
import { shareReader } from './watchdog/confirm-memory.js';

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

export type Enclosed = 'grouped' | 'ungrouped' | 'failed';

function capOf({ caps }: ContainedSession): Usage {
  return { memory: caps.callMemory, tasks: caps.callTasks };
}

export function ceilingOf({ caps }: ContainedSession): Usage {
  return { memory: caps.treeMemory, tasks: caps.treeTasks };
}

export function hasFixedLimit({ caps }: ContainedSession, { totalMemory }: Workload): boolean {
  return [caps.callMemory, caps.treeMemory, totalMemory].some(isFixed);
}

/**
 * How processes are held and capped on this machine. By itself it is the watchdog, which polls and so works everywhere,
 * but holds no process. The kernel's back ends extend it, and fall back on it for whatever the kernel does not cover.
 * Nothing outside this folder knows which back end it has.
 */
export class Containment {
  readonly level: Level = 'watchdog';
  readonly #processesPerUser: number | undefined;
  #isSwapping = false;

  constructor(protected readonly source: ProcessSource) {
    this.#processesPerUser = source.processesPerUser?.();
  }

  /** A session can have less than the machine offers. */
  levelOf(_session: ContainedSession): Level {
    return 'watchdog';
  }

  groupOf(_pid: number): Group | undefined {
    return undefined;
  }

  /** Called for each session that is opened, or taken over from an earlier supervisor. */
  adopt(_session: ContainedSession): void {}

  /** Puts a new session's first processes in a group. `ungrouped` is by design, and `failed` is worth a notice. */
  async enclose(_session: ContainedSession, _first: readonly Identity[], _options: EncloseOptions): Promise<Enclosed> {
    return 'ungrouped';
  }

  /** Whether being contained marks a process as the session's, in place of a tag. */
  marksProcesses(_session: ContainedSession): boolean {
    return false;
  }

  /** Moves a process to where its role belongs. True if it moved. */
  place(_session: ContainedSession, _member: ProcessInfo, _role: Role): boolean {
    return false;
  }

  /** Gives a session that has become a root, or has a new one, the ceiling of its new tree. */
  moveToTree(_session: ContainedSession, _members: readonly ProcessInfo[]): void {}

  /** Those of these freed processes that can't leave the session's container. */
  stuckInside<Freed extends Identity>(_session: ContainedSession, _freed: readonly Freed[]): Freed[] {
    return [];
  }

  /** Where a call's wrapper makes the call's own group. Only the wrapper may interpret it. */
  callSite(_session: ContainedSession): string | undefined {
    return undefined;
  }

  /** Where the session's uncapped processes live. Only the login anchor may interpret these. */
  anchors(_session: Pick<ContainedSession, 'id' | 'tree' | 'grouped'>): string[] {
    return [];
  }

  enclosure(_session: ContainedSession, _call?: number): Enclosure | undefined {
    return undefined;
  }

  inspect(workload: Workload): Inspection {
    const { sessions, units, totalMemory, machine } = workload;
    this.#isSwapping = !!machine?.swapUsed;
    const watched = units
      .filter((unit) => !unit.stopping && unit.processes.length > 0)
      .map((unit) => {
        const { id, session, call, processes } = unit;
        const filesInMemory = workload.filesInMemory.get(id);
        const cap = call === undefined ? undefined : capOf(session);
        const mostProcesses = cap && this.#processCap(cap);
        const swapped = hasFixedLimit(session, workload) ? this.#swappedBy(processes) : 0;
        const ceiling = ceilingOf(session);
        return { unit, tree: session.tree, processes, filesInMemory, swapped, cap, mostProcesses, ceiling };
      });
    const { usage, breaches, headroom } = findBreaches(watched, totalMemory, shareReader(this.source));
    const accounts = new Map<SessionUnit, Account>();
    for (const [{ unit }, { memory, tasks }] of usage) {
      const cpuMs = unit.processes.reduce((total, member) => total + member.cpuMs, 0);
      accounts.set(unit, { memory, tasks, cpuMs, peakMemory: memory, peakTasks: tasks });
    }
    return {
      accounts,
      findings: [...breaches].map(([{ unit }, breach]) => ({ session: unit.session, unit, breach, mustStop: true })),
      // A call that starts before the next pass has all of its cap to itself, and no more.
      headroom: leastOf([headroom, ...sessions.flatMap((session) => [capOf(session), ceilingOf(session)])]),
    };
  }

  /** While calls are busy, puts them behind the agents for the CPU. Absent where the kernel has no weights. */
  weighCalls?(areBusy: boolean): void;

  /** Gives up what was held for one call, or for the whole session. It is safe to repeat. */
  release(_session: ContainedSession, _call?: number): void {}

  /** Gives up what is still held for any session but these. */
  sweep(_live: readonly ContainedSession[]): void {}

  /** True if the kernel now enforces the daemon's caps. */
  encloseDaemon(_daemon: ContainedDaemon, _members: readonly Identity[]): boolean {
    return false;
  }

  /** Which of its caps a running daemon has passed, where the kernel does not enforce them. */
  inspectDaemon({ terms }: ContainedDaemon, family: readonly ProcessInfo[]): { passed?: keyof Usage; headroom: Usage } {
    const unit = { tree: '', processes: family, swapped: this.#swappedBy(family), cap: terms, ceiling: terms };
    const { breaches, headroom } = findBreaches([unit], UNLIMITED.memory, shareReader(this.source));
    return { passed: breaches.get(unit)?.kind, headroom };
  }

  /** Which cap the kernel has enforced on a daemon, if any. It explains why the daemon has died. */
  capEnforcedOn(_daemon: ContainedDaemon): keyof Usage | undefined {
    return undefined;
  }

  releaseDaemon(_daemon: ContainedDaemon): void {}

  #swappedBy(processes: readonly ProcessInfo[]): number {
    return this.#isSwapping ? processes.reduce((total, { pid }) => total + (this.source.swapped?.(pid) ?? 0), 0) : 0;
  }

  /**
   * macOS allows a user as few as 1,333 processes, so a storm would fill that table long before it reached the cap on
   * tasks. A call may have half of them, and more in proportion if its cap on tasks was raised.
   */
  #processCap({ tasks }: Usage): number | undefined {
    return this.#processesPerUser && Math.floor((this.#processesPerUser / 2) * Math.max(1, tasks / DEFAULT_CALL_TASKS));
  }
}
