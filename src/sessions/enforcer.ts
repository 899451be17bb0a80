import { watch } from 'node:fs';
import { type Breach, describeBreach, type Usage } from '../limits/breach.js';
import { forkRefusals, memoryBreach, oomKills, readAccount, treeForkRefusals } from '../limits/cgroup/counters.js';
import { readNumber } from '../limits/cgroup/files.js';
import type { Groups } from '../limits/cgroup/groups.js';
import { shareReader } from '../limits/confirm-memory.js';
import { yieldCpu } from '../limits/priority.js';
import { findBreaches, type Unit } from '../limits/watchdog.js';
import { identityKey, processes, sameProcess } from '../platform/processes.js';
import type { ProcessInfo } from '../platform/table.js';
import { attempt } from '../text/errors.js';
import { printable } from '../text/printable.js';
import type { Call } from './calls.js';
import { JobKeeper } from './job-keeper.js';
import type { Reaper } from './reaper.js';
import type { Registry } from './registry.js';
import { membersOf, type Session } from './session.js';

/** A hog that ignores TERM goes on growing, so it gets less grace than a leftover. */
const CAP_GRACE_MS = 200;

interface SessionUnit extends Unit {
  session: Session;
  /** Absent for a helper that no call started. */
  call: Call | undefined;
  processes: ProcessInfo[];
}

/** Applies the caps: it acts on what the kernel did where a session has groups, and is the watchdog elsewhere. */
export class Enforcer {
  /** Counters of the kernel's at the last look, by group. */
  #seen = new Map<string, number>();
  readonly #jobKeeper: JobKeeper | undefined;

  constructor(
    private readonly registry: Registry,
    private readonly reaper: Reaper,
  ) {
    const { jobs } = registry.options;
    this.#jobKeeper =
      jobs &&
      new JobKeeper(registry, jobs, (session, call, breach) => this.#stop({ session, call, processes: [] }, breach));
  }

  /** Returns how much the machine's use could grow before the watchdog must look again. */
  enforce(totalMemory: number): Usage {
    this.#jobKeeper?.tend();
    const live = [...this.registry.sessions.values()].filter(({ record }) => record.state !== 'stopping');
    const units = live.flatMap((session) => this.#unitsOf(session));
    const grouped = (session: Session): boolean => !!this.registry.groupsOf(session);
    if (this.registry.groups) this.#followKernel(this.registry.groups, live.filter(grouped), units);

    // `systemd-run --scope` and every snap program move to a group of their own, where the kernel's caps do not reach.
    const hasLeft = ({ cgroup }: ProcessInfo): boolean => !this.registry.groups?.holds(cgroup);
    const leaking = new Set(units.filter((unit) => unit.processes.some(hasLeft)).map(({ tree }) => tree));
    const watched = units.filter(({ session, tree }) => !grouped(session) || leaking.has(tree));
    const { usage, breaches, headroom } = findBreaches(watched, totalMemory, shareReader(processes));
    for (const [{ session, call, processes: members }, { memory, tasks }] of usage) {
      if (!call) continue;
      const cpuMs = members.reduce((total, member) => total + member.cpuMs, 0);
      Object.assign(call, { memory, tasks, cpuMs: Math.max(call.cpuMs, cpuMs) });
      Object.assign(call, {
        peakMemory: Math.max(call.peakMemory, memory),
        peakTasks: Math.max(call.peakTasks, tasks),
      });
      if (!grouped(session)) call.yielded ||= yieldCpu(members, call.cpuMs);
    }
    for (const [unit, breach] of breaches) this.#stop(unit, breach);
    // A call that starts before the next look has all of its cap to itself, and no more.
    for (const { record } of live.filter((session) => !grouped(session))) {
      headroom.memory = Math.min(headroom.memory, record.caps.callMemory, record.caps.treeMemory);
      headroom.tasks = Math.min(headroom.tasks, record.caps.callTasks, record.caps.treeTasks);
    }
    return headroom;
  }

  #unitsOf(session: Session): SessionUnit[] {
    const { tree, caps, starter } = session.record;
    const ceiling = { memory: caps.treeMemory, tasks: caps.treeTasks };
    const units = new Map<number, SessionUnit>();
    const members = membersOf(session).sort(
      (a, b) => a.process.start - b.process.start || a.process.pid - b.process.pid,
    );
    for (const { process, call: number } of members) {
      const call = number ? session.calls.find(number) : undefined;
      if (sameProcess(process, call?.wrapper) || sameProcess(process, starter)) continue;
      if (this.reaper.covers(session, number, process)) continue;
      // A helper is filed under its negated pid, where its children find it.
      const cap = call && { memory: caps.callMemory, tasks: caps.callTasks };
      const unit = units.get(number || -process.ppid) ?? { session, call, tree, cap, ceiling, processes: [] };
      unit.processes.push(process);
      units.set(number || -process.pid, unit);
    }
    return [...new Set(units.values())];
  }

  #followKernel(groups: Groups, sessions: Session[], units: SessionUnit[]): void {
    const seen = new Map<string, number>();
    const rose = (group: string, count: number): boolean => {
      seen.set(group, count);
      return count > (this.#seen.get(group) ?? 0);
    };
    const fullTrees = new Map<string, Session>();
    for (const session of sessions) {
      const { record } = session;
      const other = groups.call(record, 0);
      if (rose(other, oomKills(other))) this.#tellOfHelper(session, 'a helper of the agent', memoryBreach(other));
      const tree = groups.tree(record);
      if (rose(`${other}/pids`, forkRefusals(other)) || rose(tree, treeForkRefusals(tree)))
        fullTrees.set(tree, session);
      for (const call of session.calls.all.values()) {
        const unit = units.find((one) => one.call === call);
        if (this.#followCall(groups.call(record, call.number), session, call, unit)) fullTrees.set(tree, session);
      }
    }
    this.#seen = seen;
    for (const [tree, { record }] of fullTrees) {
      const limit = record.caps.treeTasks;
      const tasksOf = (unit: SessionUnit): number => unit.processes.reduce((total, { threads }) => total + threads, 0);
      const standing = units.filter((unit) => unit.tree === record.tree && !unit.call?.breach);
      const [largest] = standing.sort((a, b) => tasksOf(b) - tasksOf(a));
      // The storm may be over or being stopped, and the largest call is then a bystander.
      const used = Math.min(
        readNumber(tree, 'pids.current') ?? 0,
        standing.reduce((total, unit) => total + tasksOf(unit), 0),
      );
      if (largest && used >= 0.9 * limit)
        this.#stop(largest, { kind: 'tasks', scope: 'tree', limit, peak: tasksOf(largest) });
    }
  }

  /** True if the tree, and not the call's own cap, refused it a fork. */
  #followCall(leaf: string, session: Session, call: Call, unit: SessionUnit | undefined): boolean {
    const account = readAccount(leaf);
    if (!account) return false;
    // The watchdog's peaks include what has left the group.
    const peakMemory = Math.max(call.peakMemory, account.peakMemory);
    Object.assign(call, account, { peakMemory, peakTasks: Math.max(call.peakTasks, account.peakTasks) });
    // The next call may be about to start, so a background victim can't wait for the next poll.
    if (account.tasks > 0) {
      call.watcher ??= attempt(() =>
        watch(leaf, { persistent: false }, () => this.registry.poke()).on('error', () => {}),
      );
    }
    if (!call.breach && oomKills(leaf) > 0) session.calls.recordBreach(call, memoryBreach(leaf));
    const refusals = forkRefusals(leaf);
    const refused = refusals > call.refusals;
    call.refusals = refusals;
    const limit = session.record.caps.callTasks;
    if (!refused || account.peakTasks < limit) return refused;
    // A storm at its cap only spins, and holds its tasks against the whole tree.
    const breach: Breach = { kind: 'tasks', scope: 'call', limit, peak: account.peakTasks };
    if (unit) this.#stop(unit, breach);
    else if (!call.breach) session.calls.recordBreach(call, breach);
    return false;
  }

  #stop(
    { session, call, processes: members }: Pick<SessionUnit, 'session' | 'call' | 'processes'>,
    breach: Breach,
  ): void {
    if (call) session.calls.recordBreach(call, breach);
    else this.#tellOfHelper(session, `a helper of the agent (${members[0]?.name})`, breach);
    const only = call ? undefined : new Set(members.map(identityKey));
    const graceMs = Math.min(CAP_GRACE_MS, session.record.graceMs);
    void this.reaper.stop({ session, call: call?.number ?? 0, only, reason: describeBreach(breach), graceMs });
  }

  #tellOfHelper(session: Session, subject: string, breach: Breach): void {
    session.calls.leaveNotice(printable(subject), breach);
    const message = `capped ${subject}: ${describeBreach(breach)}`;
    this.registry.log({ event: 'capped', session: session.record.id, ...breach, message });
  }
}
