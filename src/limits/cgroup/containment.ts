import type { Enclosure } from '../../ownership/reaper.js';
import type { Group, ProcessInfo } from '../../ownership/table.js';
import type { Identity, ProcessSource, Usage } from '../../platform/types.js';
import { UNLIMITED } from '../breach.js';
import type {
  ContainedBroker,
  ContainedSession,
  EncloseOptions,
  Inspection,
  Level,
  Role,
  Workload,
} from '../containment.js';
import { ceilingOf, Watchdog } from '../watchdog/containment.js';
import { forkRefusals, oomKills } from './counters.js';
import { isPopulated, put, removeGroup } from './files.js';
import { type Groups, groupNamedBy } from './groups.js';
import { KernelWatch } from './kernel-watch.js';
import { RoomForFiles } from './room-for-files.js';

/** `systemd-run --scope` and every snap program move to a group of their own, where Berth's kernel caps do not reach. */
function hasLeftItsGroup({ group }: ProcessInfo): boolean {
  return !group;
}

/** Enforces caps through a delegated cgroup v2 subtree. */
export class CgroupContainment extends Watchdog {
  override readonly level: Level = 'cgroup';
  readonly #kernel: KernelWatch;
  readonly #room: RoomForFiles;

  constructor(
    source: ProcessSource,
    private readonly groups: Groups,
    onEvent: () => void,
  ) {
    super(source);
    this.#kernel = new KernelWatch(groups, onEvent);
    this.#room = new RoomForFiles(groups);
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
    { parent, ownCgroups, totalMemory }: EncloseOptions,
  ): Promise<'grouped' | 'ungrouped' | 'failed'> {
    // A tree has one enforcer, so that its ceiling counts every session in it.
    if (!leader || (parent ? !parent.grouped : ownCgroups)) return 'ungrouped';
    const { groups } = this;
    const created = groups.create(session, ceilingOf(session), totalMemory);
    if (!created || !(await groups.admit(leader, groups.agent(session)))) return 'failed';
    for (const other of others) await groups.admit(other, groups.agent(session));
    return 'grouped';
  }

  override place(session: ContainedSession, member: ProcessInfo, role: Role): boolean {
    const { groups } = this;
    const { group } = member;
    if (!session.grouped || !group) return false;
    if (role !== 'helper') return groups.move(member, role === 'agent' ? groups.agent(session) : groups.kept(session));
    const besideAgent = !group.capped && group.owner.kind === 'session' && group.owner.session === session.id;
    return besideAgent && groups.move(member, groups.helpers(session));
  }

  override moveToTree(session: ContainedSession, members: readonly ProcessInfo[], totalMemory: number): void {
    const { groups } = this;
    if (!session.grouped || !groups.create(session, ceilingOf(session), totalMemory)) return;
    // A group can't change its parent, so calls that are under way count only toward the new ceiling.
    for (const member of members) if (member.group?.capped) groups.move(member, groups.helpers(session));
  }

  override callSite(session: ContainedSession): string | undefined {
    return session.grouped ? this.groups.session(session) : undefined;
  }

  override anchors(session: ContainedSession): string[] {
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
    const { sessions, units } = workload;
    this.#room.follow(workload);
    const byKernel = this.#kernel.inspect(
      sessions.filter(({ grouped }) => grouped),
      units,
    );
    const leaking = new Set(
      units.filter((unit) => unit.processes.some(hasLeftItsGroup)).map(({ session }) => session.tree),
    );
    const needsPolling = ({ grouped, tree }: ContainedSession): boolean => !grouped || leaking.has(tree);
    const condemned = new Set(byKernel.findings.filter(({ mustStop }) => mustStop).map(({ unit }) => unit));
    const polled = super.inspect({
      ...workload,
      sessions: sessions.filter(needsPolling),
      units: units.filter((unit) => needsPolling(unit.session) && !condemned.has(unit)),
    });
    const accounts = new Map(byKernel.accounts);
    // The watchdog's account takes in what has left the group.
    for (const [unit, account] of polled.accounts)
      if (unit.processes.some(hasLeftItsGroup) || !accounts.has(unit)) accounts.set(unit, account);
    return { accounts, findings: [...byKernel.findings, ...polled.findings], headroom: polled.headroom };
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

  override encloseBroker(broker: ContainedBroker, members: readonly Identity[]): boolean {
    const created = this.groups.createBroker(broker, broker.terms);
    const moved = members.map((member) => created && this.groups.move(member, this.groups.broker(broker)));
    return !!moved[0];
  }

  override inspectBroker(
    broker: ContainedBroker,
    family: readonly ProcessInfo[],
  ): { passed?: keyof Usage; headroom: Usage } {
    const needsPolling = !broker.grouped || family.some(hasLeftItsGroup);
    return needsPolling ? super.inspectBroker(broker, family) : { headroom: UNLIMITED };
  }

  override capEnforcedOn(broker: ContainedBroker): keyof Usage | undefined {
    const group = this.groups.broker(broker);
    if (oomKills(group) > 0) return 'memory';
    return forkRefusals(group) > 0 ? 'tasks' : undefined;
  }

  override releaseBroker(broker: ContainedBroker): void {
    removeGroup(this.groups.broker(broker));
  }
}
