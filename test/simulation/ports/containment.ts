import { UNLIMITED } from '../../../src/engine/containment/breach.js';
import type { ContainedSession, Containment } from '../../../src/engine/containment/containment.js';
import { includes, KEPT, sessionOwner } from '../../../src/engine/owner.js';
import type { Group } from '../../../src/engine/table.js';
import type { Identity } from '../../../src/system/types.js';
import { deliver, findProcess } from './source.js';
import { type Port, stepped } from './step.js';

const BREACH = { kind: 'tasks', scope: 'call', limit: 1, peak: 2 } as const;

/** The part of containment that a session uses, with the groups of src/engine/containment/cgroup. */
export function modelContainment(port: Port): Containment {
  const { world, step } = port;
  const { machine, disk } = world;
  const hasGroups = world.marks === 'cgroups';

  function move(identity: Identity, group: Group): boolean {
    step();
    const found = findProcess(world, identity);
    if (found) found.group = group;
    return !!found;
  }

  function enclosure({ id, grouped }: ContainedSession, call?: number) {
    const owner = sessionOwner(id, call);
    const inside = () => machine.all.filter(({ group }) => group?.capped && includes(owner, group.owner));
    const killAll = () => {
      for (const one of inside()) if (one.alive) deliver(world, one, 'cgroup.kill');
    };
    return grouped ? stepped(port, { isOccupied: () => inside().length > 0, killAll }) : undefined;
  }

  const containment: Partial<Containment> = {
    level: hasGroups ? 'cgroup' : 'watchdog',
    groupOf(pid) {
      if (hasGroups) step();
      return machine.processes.get(pid)?.group;
    },
    async enclose({ id }, [leader, ...others], { parent, ownCgroups }) {
      if (!hasGroups || (parent ? !parent.grouped : ownCgroups)) return 'ungrouped';
      step();
      disk.resources.groups.add(id);
      const group = { owner: sessionOwner(id), capped: false };
      if (!move(leader, group)) return 'failed';
      for (const other of others) move(other, group);
      return 'grouped';
    },
    place({ id, grouped }, member, role) {
      const { group } = member;
      if (!grouped || !group) return false;
      if (role !== 'child') return move(member, { owner: role === 'kept' ? KEPT : sessionOwner(id), capped: false });
      const besideAgent = !group.capped && includes(sessionOwner(id), group.owner);
      return besideAgent && move(member, { owner: sessionOwner(id), capped: true });
    },
    moveToTree({ id, grouped }, members) {
      for (const one of members) if (grouped && one.group?.capped) move(one, { owner: sessionOwner(id), capped: true });
    },
    enclosure,
    release({ id }, call) {
      step();
      if (call === undefined) disk.resources.groups.delete(id);
    },
    encloseDaemon: step,
    releaseDaemon: step,
    capEnforcedOn: () => undefined,
    inspectDaemon: () => ({ passed: undefined, headroom: UNLIMITED }),
    adopt() {},
    sweep() {},
    marksProcesses: () => false,
    stuckInside: () => [],
    inspect({ units }) {
      const { runaway } = world;
      const findings = units
        .filter(
          ({ session, call, stopping }) => session.id === runaway?.session.id && call === runaway.number && !stopping,
        )
        .map((unit) => ({ session: unit.session, unit, breach: BREACH, mustStop: true }));
      return { accounts: new Map(), findings, headroom: UNLIMITED };
    },
  };
  return containment as Containment;
}
