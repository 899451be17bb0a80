import { isPopulated, put } from '../limits/cgroup/files.js';
import { identityKey, sameProcess } from '../platform/processes.js';
import type { ProcessInfo } from '../platform/table.js';
import { plural } from '../text/printable.js';
import { sight } from './describe.js';
import { Escalation } from './escalation.js';
import type { Registry } from './registry.js';
import { callId, type Named, type Session } from './session.js';
import { condemned, groupOwner } from './verdicts.js';

/** A fork storm must not fill the log. */
const NAMED_IN_LOG = 25;

export interface Order {
  session: Session;
  /** Absent for the whole session. */
  call?: number;
  /** Only these and what they start, for one helper among those that no call started. */
  only?: Set<string>;
  reason: string;
  graceMs?: number;
}

interface Stop extends Order {
  escalation: Escalation<ProcessInfo>;
  commands: Map<string, string>;
  /** Looks in a row that found nothing to signal. */
  emptyLooks: number;
  done: Promise<Named[]>;
  finish(stopped: Named[]): void;
}

/** Carries out stops, one step at each look at the machine. */
export class Reaper {
  readonly #stops = new Set<Stop>();

  constructor(private readonly registry: Registry) {}

  get busy(): boolean {
    return this.#stops.size > 0;
  }

  /** Whether a stop is about to send its first signals, which must rest on a fresh reading. */
  get beginning(): Session[] {
    return [...this.#stops].filter((stop) => !stop.escalation.begun).map(({ session }) => session);
  }

  covers(session: Session, call: number, process?: ProcessInfo): boolean {
    return [...this.#stops].some((stop) => {
      if (stop.session !== session || (stop.call !== undefined && stop.call !== call)) return false;
      return !stop.only || (!!process && stop.only.has(identityKey(process)));
    });
  }

  /** Resolves, with what was stopped, when nothing is left. */
  stop(order: Order): Promise<Named[]> {
    const same = [...this.#stops].find(
      ({ session, call, only }) => session === order.session && call === order.call && !only,
    );
    if (same) return same.done;
    const commands = new Map<string, string>();
    const escalation = new Escalation<ProcessInfo>(order.graceMs ?? order.session.record.graceMs, (target) => {
      if (commands.size < NAMED_IN_LOG) commands.set(identityKey(target), this.registry.describe(sight(target.pid)));
    });
    let finish: Stop['finish'] = () => {};
    const done = new Promise<Named[]>((resolve) => {
      finish = resolve;
    });
    this.#stops.add({ ...order, escalation, commands, emptyLooks: 0, done, finish });
    this.registry.poke();
    return done;
  }

  /** `fresh` are the sessions whose processes the last survey read anew. `still`: nothing forked during it. */
  advance(fresh: ReadonlySet<Session>, still: boolean): void {
    for (const stop of this.#stops) {
      if (!stop.escalation.begun && !fresh.has(stop.session)) continue;
      const { session, call } = stop;
      const targets = this.#targets(stop);
      const wrappers = new Set(session.calls.running.map(({ wrapper }) => wrapper?.pid));
      const patient = (target: ProcessInfo): boolean =>
        wrappers.has(target.pid) || sameProcess(target, session.record.starter);
      const over = stop.escalation.advance(targets, patient);
      stop.emptyLooks = targets.length > 0 ? 0 : stop.emptyLooks + 1;
      const stragglers = this.#sweepGroup(stop, targets);
      // A process that forks and exits can slip through one scan.
      if (!over || stragglers || (stop.emptyLooks === 1 && !still)) continue;
      // Its record must outlast theirs, or a crash would leave them with no parent to end with.
      if (call === undefined && this.registry.children(session).length > 0) continue;
      this.#conclude(stop);
    }
  }

  #targets({ session, call, only }: Stop): ProcessInfo[] {
    const all = condemned(session.verdicts, session.record.id, call).map(({ process }) => process);
    if (!only) return all;
    for (const process of all.sort((a, b) => a.start - b.start)) {
      const parent = this.registry.processes.get(process.ppid);
      if (parent && only.has(identityKey(parent))) only.add(identityKey(process));
    }
    return all.filter((process) => only.has(identityKey(process)));
  }

  /** The kernel can kill a storm that forks faster than a scan runs. True while the group still holds something. */
  #sweepGroup({ session, call, only, escalation, emptyLooks }: Stop, targets: ProcessInfo[]): boolean {
    const groups = this.registry.groupsOf(session);
    if (!groups || only) return false;
    const group = call === undefined ? groups.session(session.record) : groups.call(session.record, call);
    if (!isPopulated(group) || escalation.overdue) return false;
    const doomed = new Set(targets);
    const bystander = [...this.registry.processes.values()].some((process) => {
      const owner = groupOwner(process.cgroup);
      const inside = owner?.session === session.record.id && (call === undefined || owner.call === call);
      return inside && process.cgroup?.includes('/work/tree-') && !doomed.has(process);
    });
    if (bystander) return false;
    if (escalation.killing || emptyLooks > 10) put(group, 'cgroup.kill', 1);
    return true;
  }

  #conclude(stop: Stop): void {
    const { session, call, reason, escalation, commands } = stop;
    this.#stops.delete(stop);
    const whose = { session: session.record.id, ...(call && { call: callId(session, call) }), reason };
    const survivors = new Set(escalation.survivors.map(identityKey));
    const stopped: Named[] = [];
    let unnamed = 0;
    for (const [key, { target, outcome }] of escalation.signalled) {
      const { pid, name } = target;
      const command = commands.get(key) || name;
      if (survivors.has(key)) {
        session.report.survived.push({ pid, name });
        const cause = outcome === 'denied' ? "it is another user's" : 'it does not respond to KILL';
        this.registry.log({
          event: 'survived',
          ...whose,
          pid,
          command,
          message: `could not stop ${command} (pid ${pid}): ${cause}`,
        });
        continue;
      }
      stopped.push({ pid, name });
      const message = `stopped ${command} (pid ${pid}) with ${outcome}: ${reason}`;
      if (commands.has(key)) this.registry.log({ event: 'stopped', ...whose, pid, command, signal: outcome, message });
      else unnamed++;
    }
    if (unnamed > 0) {
      const message = `stopped ${plural(unnamed, 'more process', 'more processes')}: ${reason}`;
      this.registry.log({ event: 'stopped', ...whose, count: unnamed, message });
    }
    if (call === undefined) this.#endSession(session, stopped);
    stop.finish(stopped);
  }

  #endSession(session: Session, stopped: Named[]): void {
    const { record, report } = session;
    const parent = this.registry.sessions.get(record.parent?.session ?? '');
    const withParent = parent?.record.state === 'stopping';
    report.stopped.push(...stopped.filter(({ pid }) => withParent || pid !== record.agent.pid));
    if (withParent) parent.report.stopped.push(...report.stopped.splice(0));
    this.registry.apply(session, 'swept');
  }
}
