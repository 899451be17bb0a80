import type { AgentChecks } from '../agents/checks.js';
import { ADAPTERS, adapterFor } from '../agents/index.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import { matchSpare, namesOf } from '../engine/spare.js';
import { MULTIPLEXER_VARIABLES } from '../engine/spare-list.js';
import { type ProcessInfo, ProcessTable, parentIn } from '../engine/table.js';
import { systemClock } from '../system/clock.js';
import { processes } from '../system/processes.js';
import { sourceOf, system } from '../system/source.js';
import { sum } from '../view/listing.js';
import { processLabel } from '../view/process-rows.js';

export const DAEMONS = ADAPTERS.flatMap(({ daemons = [] }) => daemons);

/** The user's processes, whether Berth knows them or not. */
export class Machine {
  readonly all: readonly ProcessInfo[];
  readonly #table: ReadonlyMap<number, ProcessInfo>;
  readonly #children = new Map<number, ProcessInfo[]>();

  constructor(readonly agentChecks: ReadonlyMap<string, AgentChecks>) {
    const markers = [...agentChecks.values()].flatMap((checks) => checks.markers);
    const table = new ProcessTable({
      source: sourceOf(system),
      clock: systemClock,
      variables: [...markers, ...MULTIPLEXER_VARIABLES, 'BERTH_SESSION', 'BERTH_STATE'],
    });
    this.#table = table.scan({ since: 0, reread: (): boolean => true });
    this.all = [...this.#table.values()].filter(({ pid }) => processes.isNeighbour(pid));
    for (const process of this.all) {
      const siblings = this.#children.get(process.ppid);
      if (siblings) siblings.push(process);
      else if (this.parentOf(process)) this.#children.set(process.ppid, [process]);
    }
  }

  get(pid: number): ProcessInfo | undefined {
    return this.#table.get(pid);
  }

  parentOf(process: ProcessInfo): ProcessInfo | undefined {
    return parentIn(this.#table, process);
  }

  /** The process and all that descend from it. */
  familyOf(root: ProcessInfo): ProcessInfo[] {
    const family = new Set([root]);
    for (const { pid } of family) for (const child of this.#children.get(pid) ?? []) family.add(child);
    return [...family];
  }

  /** Names the process but shows none of its arguments, which may hold secrets. */
  describe(process: ProcessInfo): string {
    const family = this.familyOf(process);
    const label = processLabel({
      name: process.name,
      script: (process.argv.length > 1 && namesOf(process)[2]) || null,
    });
    const age = formatDuration(Date.now() - processes.startedAt(process.start));
    const others = family.length > 1 ? ` with ${family.length - 1} below it` : '';
    return `pid ${process.pid}: ${label}, ${age} old, ${formatSize(sum(family, ({ rss }) => rss))}${others}`;
  }
}

/** The agent that a process is named after. A name is good for a report, and for nothing else. */
export function agentNameOf(process: ProcessInfo | undefined): string | undefined {
  const adapters = process ? namesOf(process).map(adapterFor) : [];
  return adapters.find(({ programs }) => programs.length > 0)?.name;
}

export function isDaemon(process: ProcessInfo): boolean {
  return !!matchSpare(process, DAEMONS);
}
