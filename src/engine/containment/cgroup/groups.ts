import { processes, sameProcess } from '../../../system/processes.js';
import type { Identity, Usage } from '../../../system/types.js';
import { KEPT, sessionOwner } from '../../owner.js';
import type { Group } from '../../table.js';
import type { ContainedDaemon } from '../containment.js';
import { limitGroup, makeBranch, makeGroup, put, removeGroup, subgroups } from './files.js';
import { leftIn } from './left-files.js';
import { attach } from './systemd.js';

export interface Placed {
  id: string;
  tree: string;
}

type NamedDaemon = Pick<ContainedDaemon, 'name' | 'mark'>;

/** Whose group a process's cgroup path names. */
export function groupNamedBy(path: string | undefined): Group | undefined {
  const [, area, session, call] =
    /\/(kept|agents|work\/tree-\w+)\/session-(\w{7})(?:\/call-(\d+))?/.exec(path ?? '') ?? [];
  if (area === 'kept') return { owner: KEPT, capped: false };
  if (session) return { owner: sessionOwner(session, call ? Number(call) : undefined), capped: area !== 'agents' };
  const mark = /\/brokers\/broker-[^/]*-(\d{7})(?:\/|$)/.exec(path ?? '')?.[1];
  return mark ? { owner: { kind: 'broker', mark: Number(mark) }, capped: true } : undefined;
}

/**
 * The delegated subtree: `{supervisor, brokers/*, kept/*, agents/session-*, work/tree-* /session-* /{call-*, other}}`.
 * A pass builds hundreds of these paths, and with `path.join` that took a third of its time.
 */
export class Groups {
  /** `unit` is the systemd scope, where there is one. */
  constructor(
    readonly root: string,
    private readonly unit: string | undefined,
  ) {}

  get work(): string {
    return `${this.root}/work`;
  }

  tree({ tree }: Placed): string {
    return `${this.work}/tree-${tree}`;
  }

  session(session: Placed): string {
    return `${this.tree(session)}/session-${session.id}`;
  }

  call(session: Placed, call: number): string {
    return `${this.session(session)}/call-${call}`;
  }

  /** The group of the session's processes that no call started. */
  children(session: Placed): string {
    return `${this.session(session)}/other`;
  }

  /** Groups outlive an upgrade, so this path is the same for every kind of daemon as it has been for brokers. */
  daemon({ name, mark }: NamedDaemon): string {
    return `${this.root}/brokers/broker-${name}-${mark}`;
  }

  /** Outside every limit, for a nested agent too: no cap may pick an agent as its victim. */
  agent({ id }: Placed): string {
    return `${this.root}/agents/session-${id}`;
  }

  kept({ id }: Placed): string {
    return `${this.root}/kept/session-${id}`;
  }

  create(session: Placed, ceiling: Usage): boolean {
    const made =
      makeBranch(this.tree(session)) &&
      limitGroup(this.tree(session), ceiling.memory + leftIn(this.tree(session)), ceiling.tasks) &&
      makeBranch(this.session(session));
    for (const leaf of [this.agent(session), this.kept(session), this.children(session)]) makeGroup(leaf);
    return made;
  }

  createDaemon(daemon: NamedDaemon, caps: Usage): boolean {
    if (!makeBranch(`${this.root}/brokers`)) return false;
    makeGroup(this.daemon(daemon));
    // Half a daemon is of no use to its clients.
    put(this.daemon(daemon), 'memory.oom.group', 1);
    return limitGroup(this.daemon(daemon), caps.memory, caps.tasks);
  }

  move(target: Identity, group: string): boolean {
    return sameProcess(processes.stat(target.pid), target) && put(group, 'cgroup.procs', target.pid);
  }

  /** Moves a process in from anywhere, such as an ssh login's scope. */
  async admit(target: Identity, group: string): Promise<boolean> {
    if (this.move(target, group)) return true;
    if (!this.unit || !sameProcess(processes.stat(target.pid), target)) return false;
    return attach(this.unit, group.slice(this.root.length), target.pid);
  }

  /** Removes the empty groups of sessions that are not `live`. */
  sweep(live: readonly Placed[]): void {
    const wanted = new Set(live.flatMap((one) => [this.tree(one), this.session(one), this.agent(one), this.kept(one)]));
    const children = (group: string): string[] => subgroups(group).map((name) => `${group}/${name}`);
    const trees = children(this.work);
    const leaves = ['agents', 'kept'].flatMap((name) => children(`${this.root}/${name}`));
    for (const group of [...trees.flatMap(children), ...trees, ...leaves]) if (!wanted.has(group)) removeGroup(group);
  }
}
