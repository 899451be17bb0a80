import { type FSWatcher, watch } from 'node:fs';
import { bestEffort, MISSING } from '../../../system/errors.js';
import type { SessionUnit } from '../../unit.js';
import type { Breach } from '../breach.js';
import type { Account, ContainedSession, Finding, Inspection } from '../containment.js';
import { forkRefusals, memoryBreach, oomKills, readAccount, treeForkRefusals } from './counters.js';
import { readNumber } from './files.js';
import type { Groups } from './groups.js';

function tasksOf({ processes }: SessionUnit): number {
  return processes.reduce((total, { threads }) => total + threads, 0);
}

/** Follows what the kernel has counted and enforced in the sessions' groups. */
export class KernelWatch {
  /** The kernel's counters at the last inspection, and at this one. */
  #previous = new Map<string, number>();
  #current = new Map<string, number>();
  /** By group. */
  readonly #watchers = new Map<string, FSWatcher>();

  constructor(
    private readonly groups: Groups,
    private readonly onEvent: () => void,
  ) {}

  inspect(
    sessions: readonly ContainedSession[],
    units: readonly SessionUnit[],
  ): Pick<Inspection, 'accounts' | 'findings'> {
    [this.#previous, this.#current] = [this.#current, new Map()];
    const accounts = new Map<SessionUnit, Account>();
    const findings: Finding[] = [];
    /** The trees whose ceiling has refused a fork, each with one of its sessions. */
    const fullTrees = new Map<string, ContainedSession>();
    for (const session of sessions) {
      const children = this.groups.children(session);
      if (this.#rose(`${children} kills`, oomKills(children))) {
        findings.push({ session, unit: undefined, breach: memoryBreach(children), mustStop: false });
      }
      const tree = this.groups.tree(session);
      const refusals = [this.#rose(children, forkRefusals(children)), this.#rose(tree, treeForkRefusals(tree))];
      if (refusals.includes(true)) fullTrees.set(session.tree, session);
    }
    for (const unit of units) {
      const { session, call } = unit;
      const leaf = session.grouped && call !== undefined ? this.groups.call(session, call) : undefined;
      const account = leaf === undefined ? undefined : readAccount(leaf);
      if (leaf === undefined || !account) continue;
      accounts.set(unit, account);
      // The next call may be about to start, so a background victim can't wait for the next poll.
      if (account.tasks > 0) this.#watch(leaf);
      // The kernel and the helper kill only what is in the group, and a call that has returned has no helper.
      const mustStop = !unit.stopping && unit.processes.length > 0;
      if ((mustStop || !unit.breached) && oomKills(leaf) > 0)
        findings.push({ session, unit, breach: memoryBreach(leaf), mustStop, kernelKilled: true });
      if (!this.#rose(leaf, forkRefusals(leaf))) continue;
      const limit = session.caps.callTasks;
      const breach: Breach = { kind: 'tasks', scope: 'call', limit, peak: account.peakTasks };
      if (account.peakTasks < limit) fullTrees.set(session.tree, session);
      else if (mustStop || !unit.breached) findings.push({ session, unit, breach, mustStop });
    }
    const found = new Set(findings.map(({ unit }) => unit));
    const standing = units.filter((unit) => !unit.breached && !unit.stopping && !found.has(unit));
    for (const session of fullTrees.values()) findings.push(...this.#findStorm(session, standing));
    return { accounts, findings };
  }

  /** Ends the watch on this group and on all below it. */
  unwatch(group: string): void {
    for (const [path, watcher] of this.#watchers) {
      if (path !== group && !path.startsWith(`${group}/`)) continue;
      watcher.close();
      this.#watchers.delete(path);
    }
  }

  #rose(counter: string, count: number): boolean {
    this.#current.set(counter, count);
    return count > (this.#previous.get(counter) ?? 0);
  }

  #watch(leaf: string): void {
    if (this.#watchers.has(leaf)) return;
    // Passes find a victim anyway, so running out of inotify watches or instances only makes that later.
    const watcher = bestEffort([...MISSING, 'ENOSPC', 'EMFILE'], () =>
      watch(leaf, { persistent: false }, this.onEvent).on('error', () => {}),
    );
    if (watcher) this.#watchers.set(leaf, watcher);
  }

  /** The unit to stop in a tree that has refused a fork. */
  #findStorm(session: ContainedSession, standing: readonly SessionUnit[]): Finding[] {
    const limit = session.caps.treeTasks;
    const inTree = standing.filter((unit) => unit.session.tree === session.tree);
    const [largest] = inTree.sort((a, b) => tasksOf(b) - tasksOf(a));
    // The storm may be over or being stopped, and the largest call is then a bystander.
    const counted = inTree.reduce((total, unit) => total + tasksOf(unit), 0);
    const used = Math.min(readNumber(this.groups.tree(session), 'pids.current') ?? 0, counted);
    if (!largest || used < 0.9 * limit) return [];
    const breach: Breach = { kind: 'tasks', scope: 'tree', limit, peak: tasksOf(largest) };
    return [{ session: largest.session, unit: largest, breach, mustStop: true }];
  }
}
