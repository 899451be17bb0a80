import { isFixed } from '../../../base/config/memory-limit.js';
import type { ProcessSource } from '../../../system/source.js';
import type { Identity, Usage } from '../../../system/types.js';
import type { Enclosure } from '../../reaper.js';
import type { Group, ProcessInfo } from '../../table.js';
import type { SessionUnit } from '../../unit.js';
import { leastOf, UNLIMITED } from '../breach.js';
import type {
  Account,
  ContainedDaemon,
  ContainedSession,
  Containment,
  EncloseOptions,
  Inspection,
  Level,
  Role,
  Workload,
} from '../containment.js';
import { findBreaches } from './breaches.js';
import { shareReader } from './confirm-memory.js';
import { processCap } from './process-cap.js';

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
 * Enforces caps by polling, and so works everywhere. It holds no process, which makes most of its operations empty. The
 * kernel's back ends extend it, because they fall back on it for whatever the kernel does not cover.
 */
export class Watchdog implements Containment {
  readonly level: Level = 'watchdog';
  #isSwapping = false;

  constructor(protected readonly source: ProcessSource) {}

  levelOf(_session: ContainedSession): Level {
    return 'watchdog';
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
        const mostProcesses = cap && processCap(cap.tasks);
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

  inspectDaemon({ terms }: ContainedDaemon, family: readonly ProcessInfo[]): { passed?: keyof Usage; headroom: Usage } {
    const unit = { tree: '', processes: family, swapped: this.#swappedBy(family), cap: terms, ceiling: terms };
    const { breaches, headroom } = findBreaches([unit], UNLIMITED.memory, shareReader(this.source));
    return { passed: breaches.get(unit)?.kind, headroom };
  }

  #swappedBy(processes: readonly ProcessInfo[]): number {
    return this.#isSwapping ? processes.reduce((total, { pid }) => total + (this.source.swapped?.(pid) ?? 0), 0) : 0;
  }

  groupOf(_pid: number): Group | undefined {
    return undefined;
  }

  adopt(_session: ContainedSession): void {}

  async enclose(
    _session: ContainedSession,
    _first: readonly Identity[],
    _options: EncloseOptions,
  ): Promise<'grouped' | 'ungrouped' | 'failed'> {
    return 'ungrouped';
  }

  marksProcesses(_session: ContainedSession): boolean {
    return false;
  }

  place(_session: ContainedSession, _member: ProcessInfo, _role: Role): boolean {
    return false;
  }

  moveToTree(_session: ContainedSession, _members: readonly ProcessInfo[]): void {}

  stuckInside<Freed extends Identity>(_session: ContainedSession, _freed: readonly Freed[]): Freed[] {
    return [];
  }

  callSite(_session: ContainedSession): string | undefined {
    return undefined;
  }

  anchors(_session: Pick<ContainedSession, 'id' | 'tree' | 'grouped'>): string[] {
    return [];
  }

  enclosure(_session: ContainedSession, _call?: number): Enclosure | undefined {
    return undefined;
  }

  release(_session: ContainedSession, _call?: number): void {}

  sweep(_live: readonly ContainedSession[]): void {}

  encloseDaemon(_daemon: ContainedDaemon, _members: readonly Identity[]): boolean {
    return false;
  }

  capEnforcedOn(_daemon: ContainedDaemon): keyof Usage | undefined {
    return undefined;
  }

  releaseDaemon(_daemon: ContainedDaemon): void {}
}
