import type { ProcessSource } from '../../../system/source.js';
import type { Identity, Usage } from '../../../system/types.js';
import type { Enclosure } from '../../reaper.js';
import type { Group, ProcessInfo } from '../../table.js';
import type { Unit } from '../../unit.js';
import { leastOf, UNLIMITED } from '../breach.js';
import {
  type ContainedDaemon,
  type ContainedSession,
  Containment,
  ceilingOf,
  type Enclosed,
  type EncloseOptions,
  hasFixedLimit,
  type Inspection,
  type Level,
  type Role,
  type Workload,
} from '../containment.js';
import { Ceilings } from './ceilings.js';
import { forkRefusals, oomKills } from './counters.js';
import { CpuWeights } from './cpu-weights.js';
import { isPopulated, put, removeGroup } from './files.js';
import { type Groups, groupNamedBy } from './groups.js';
import { KernelWatch } from './kernel-watch.js';
import { hasOwnLimits } from './own-limits.js';

/** `systemd-run --scope` and every snap program move to a group of their own, where Berth's kernel caps do not reach. */
function hasLeftItsGroup({ group }: ProcessInfo): boolean {
  return !group;
}

/** A session's own command stays outside the ceiling, where the kernel would refuse a harness its forks. */
function isOutsideItsGroup({ isCommand, processes }: Unit): boolean {
  return !!isCommand || processes.some(hasLeftItsGroup);
}

/** Enforces caps through a delegated cgroup v2 subtree. */
export class CgroupContainment extends Containment {
  override readonly level: Level = 'cgroup';
  readonly #kernel: KernelWatch;
  readonly #ceilings: Ceilings;
  readonly #weights: CpuWeights;
  /** The kernel's limits then leave room for as much again in swap, so fixed limits are polled too. */
  #hasSwap = false;

  constructor(
    source: ProcessSource,
    private readonly groups: Groups,
    onEvent: () => void,
  ) {
    super(source);
    this.#kernel = new KernelWatch(groups, onEvent);
    this.#ceilings = new Ceilings(groups);
    this.#weights = new CpuWeights(groups);
  }

  override levelOf({ grouped }: ContainedSession): Level {
    return grouped ? 'cgroup' : 'watchdog';
  }

  override groupOf(pid: number): Group | undefined {
    return groupNamedBy(this.source.cgroup(pid));
  }

  override async enclose(
    session: ContainedSession,
    [leader, ...others]: readonly Identity[],
    { parent, ownCgroups }: EncloseOptions,
  ): Promise<Enclosed> {
    // A tree has one enforcer, so that its ceiling counts every session in it.
    if (!leader || (parent ? !parent.grouped : ownCgroups)) return 'ungrouped';
    const { groups } = this;
    if (hasOwnLimits(this.source.cgroup(leader.pid), groups.root)) return 'ungrouped';
    const created = groups.create(session, ceilingOf(session));
    if (!created || !(await groups.admit(leader, groups.agent(session)))) return 'failed';
    for (const other of others) await groups.admit(other, groups.agent(session));
    return 'grouped';
  }

  override place(session: ContainedSession, member: ProcessInfo, role: Role): boolean {
    const { groups } = this;
    const { group } = member;
    if (!session.grouped || !group) return false;
    if (role !== 'child') return groups.move(member, role === 'agent' ? groups.agent(session) : groups.kept(session));
    const besideAgent = !group.capped && group.owner.kind === 'session' && group.owner.session === session.id;
    return besideAgent && groups.move(member, groups.children(session));
  }

  override moveToTree(session: ContainedSession, members: readonly ProcessInfo[]): void {
    const { groups } = this;
    if (!session.grouped || !groups.create(session, ceilingOf(session))) return;
    // A group can't change its parent, so calls that are under way count only toward the new ceiling.
    for (const member of members) if (member.group?.capped) groups.move(member, groups.children(session));
  }

  override callSite(session: ContainedSession): string | undefined {
    return session.grouped ? this.groups.session(session) : undefined;
  }

  override anchors(session: Pick<ContainedSession, 'id' | 'tree' | 'grouped'>): string[] {
    return session.grouped ? [this.groups.agent(session), this.groups.kept(session)] : [];
  }

  override enclosure(session: ContainedSession, call?: number): Enclosure | undefined {
    if (!session.grouped) return undefined;
    // The path is worked out at each use, because a session can move to another tree while it is being stopped.
    const group = (): string => (call === undefined ? this.groups.session(session) : this.groups.call(session, call));
    return {
      isOccupied: (): boolean => isPopulated(group()),
      killAll: (): void => void put(group(), 'cgroup.kill', 1),
      freeze: (frozen): boolean => put(group(), 'cgroup.freeze', Number(frozen)),
    };
  }

  override inspect(workload: Workload): Inspection {
    const { sessions, units, machine } = workload;
    const untilBound = this.#ceilings.follow(workload);
    const byKernel = this.#kernel.inspect(
      sessions.filter(({ grouped }) => grouped),
      units,
    );
    const leaking = new Set(units.filter((unit) => isOutsideItsGroup(unit)).map(({ session }) => session.tree));
    this.#hasSwap = !!machine && machine.swapFree + machine.swapUsed > 0;
    const needsPolling = (session: ContainedSession): boolean =>
      !session.grouped || leaking.has(session.tree) || (this.#hasSwap && hasFixedLimit(session, workload));
    const condemned = new Set(byKernel.findings.filter(({ mustStop }) => mustStop).map(({ unit }) => unit));
    const polled = super.inspect({
      ...workload,
      sessions: sessions.filter(needsPolling),
      units: units.filter((unit) => needsPolling(unit.session) && !condemned.has(unit)),
    });
    const accounts = new Map(byKernel.accounts);
    // The watchdog's account takes in what has left the group.
    for (const [unit, account] of polled.accounts)
      if (isOutsideItsGroup(unit) || !accounts.has(unit)) accounts.set(unit, account);
    const headroom = leastOf([polled.headroom, { ...UNLIMITED, memory: untilBound }]);
    return { accounts, findings: [...byKernel.findings, ...polled.findings], headroom };
  }

  override weighCalls(areBusy: boolean): void {
    this.#weights.set(areBusy);
  }

  override release(session: ContainedSession, call?: number): void {
    if (!session.grouped) return;
    const group = call === undefined ? this.groups.session(session) : this.groups.call(session, call);
    this.#kernel.unwatch(group);
    removeGroup(group);
  }

  override sweep(live: readonly ContainedSession[]): void {
    this.groups.sweep(live);
  }

  override encloseDaemon(daemon: ContainedDaemon, members: readonly Identity[]): boolean {
    const created = this.groups.createDaemon(daemon, daemon.terms);
    const moved = members.map((member) => created && this.groups.move(member, this.groups.daemon(daemon)));
    return !!moved[0];
  }

  override inspectDaemon(
    daemon: ContainedDaemon,
    family: readonly ProcessInfo[],
  ): { passed?: keyof Usage; headroom: Usage } {
    const needsPolling = !daemon.grouped || this.#hasSwap || family.some(hasLeftItsGroup);
    return needsPolling ? super.inspectDaemon(daemon, family) : { headroom: UNLIMITED };
  }

  override capEnforcedOn(daemon: ContainedDaemon): keyof Usage | undefined {
    const group = this.groups.daemon(daemon);
    if (oomKills(group) > 0) return 'memory';
    return forkRefusals(group) > 0 ? 'tasks' : undefined;
  }

  override releaseDaemon(daemon: ContainedDaemon): void {
    removeGroup(this.groups.daemon(daemon));
  }
}
