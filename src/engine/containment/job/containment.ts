import type { Job, JobObjects } from '../../../system/interface/resources.js';
import type { ProcessSource } from '../../../system/source.js';
import type { Identity, Usage } from '../../../system/types.js';
import { tagOf } from '../../marks.js';
import { ownerKey, sessionOwner } from '../../owner.js';
import type { ProcessInfo, Table } from '../../table.js';
import type { SessionUnit } from '../../unit.js';
import type { Breach } from '../breach.js';
import {
  type ContainedSession,
  Containment,
  type Finding,
  type Inspection,
  type Level,
  type Workload,
} from '../containment.js';

/**
 * An agent can't be outside the job that its commands are born in, and a job refuses whoever asks last. The watchdog
 * acts at the ceiling itself, so the job's own limit sits this much higher, where only a burst can reach it.
 */
const RESERVE: Usage = { memory: 1024 ** 3, tasks: 32 };
/** A command that was refused memory soon exits, and its wrapper must find the reason by then. */
const LISTEN_MS = 25;

/** What is in a job but must not count against it: agents, launchers, kept processes and Berth's own. */
function outsidersOf(job: Job, table: Table, counts: (member: ProcessInfo) => boolean): ProcessInfo[] {
  return job.pids().flatMap((pid) => {
    const member = table.get(pid);
    return member && !counts(member) ? [member] : [];
  });
}

/** Keeps Job Objects in step with the sessions: who is in which, their limits, and what those refused. */
export class JobContainment extends Containment {
  override readonly level: Level = 'job';
  /** The jobs of sessions and of their calls, by their owners' keys. */
  readonly #jobs = new Map<string, Job>();
  /** The calls' jobs that have their limits on, with what each has refused since the last inspection. */
  readonly #capped = new Map<Job, { refused?: Breach['kind'] }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    source: ProcessSource,
    private readonly system: JobObjects,
    private readonly onEvent: () => void,
  ) {
    super(source);
  }

  override levelOf(session: ContainedSession): Level {
    return this.marksProcesses(session) ? 'job' : 'watchdog';
  }

  /** The launcher starts the agent in the job. An agent that is running already can't safely be put in one. */
  override adopt(session: ContainedSession): void {
    if (session.launcher) this.#open(session);
  }

  override marksProcesses(session: ContainedSession): boolean {
    return !!this.#find(session);
  }

  override stuckInside<Freed extends Identity>(session: ContainedSession, freed: readonly Freed[]): Freed[] {
    const inside = new Set(this.#find(session)?.pids());
    return freed.filter(({ pid }) => inside.has(pid));
  }

  override inspect(workload: Workload): Inspection {
    this.#listen();
    const refusals = workload.units.flatMap((unit) => this.#inspectCall(unit, workload.table));
    for (const session of workload.sessions) if (session.tree === session.id) this.#limitTree(session, workload);
    if (this.#capped.size > 0) this.#timer ??= setInterval(() => this.#listen(), LISTEN_MS).unref();
    else {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const refused = new Set(refusals.map(({ unit }) => unit));
    const polled = super.inspect({ ...workload, units: workload.units.filter((unit) => !refused.has(unit)) });
    return { ...polled, findings: [...refusals, ...polled.findings] };
  }

  /** What is still in a job that is closed was kept, and loses the job's limits. */
  override release({ id }: ContainedSession, call?: number): void {
    for (const [key, job] of this.#jobs) {
      if (job.tag.session !== id || (call !== undefined && job.tag.call !== call)) continue;
      job.limit();
      job.close();
      this.#jobs.delete(key);
      this.#capped.delete(job);
    }
  }

  /** Without a call's number, it means the session's own job. */
  #find({ id }: ContainedSession, call?: number): Job | undefined {
    return this.#jobs.get(ownerKey(sessionOwner(id, call)));
  }

  /** Makes the job, or takes over the one that an earlier supervisor made. */
  #open({ id, since }: ContainedSession, call?: number): Job | undefined {
    const owner = sessionOwner(id, call);
    if (this.#jobs.has(ownerKey(owner))) return this.#jobs.get(ownerKey(owner));
    const job = this.system.Job.open(tagOf(owner), since);
    if (job) this.#jobs.set(ownerKey(owner), job);
    if (call !== undefined) job?.listen();
    return job;
  }

  #listen(): void {
    for (const [job, heard] of this.#capped) {
      heard.refused ??= job.refusal();
      if (heard.refused) this.onEvent();
    }
  }

  #limitTree(root: ContainedSession, { units, table }: Workload): void {
    const job = this.#find(root);
    if (!job) return;
    const inTree = units.filter(({ session }) => session.tree === root.id);
    const members = new Set(
      inTree.flatMap(({ wrapper, processes }) => [wrapper?.pid, ...processes.map(({ pid }) => pid)]),
    );
    const outsiders = outsidersOf(job, table, ({ pid }) => members.has(pid));
    job.limit({
      memory: outsiders.reduce((total, { rss }) => total + rss, root.caps.treeMemory + RESERVE.memory),
      tasks: root.caps.treeTasks + RESERVE.tasks + outsiders.length,
    });
  }

  #inspectCall(unit: SessionUnit, table: Table): Finding[] {
    const { session, processes: members } = unit;
    const job = this.#gather(unit);
    if (!job) return [];
    const cap: Usage = { memory: session.caps.callMemory, tasks: session.caps.callTasks };
    const kind = unit.breached ? undefined : this.#capped.get(job)?.refused;
    const peak = kind === 'memory' ? job.peakMemory() : cap.tasks;
    // A nested agent or a kept process can't leave the job, so the watchdog alone caps a call that has one.
    const isShared =
      outsidersOf(job, table, (one) => members.includes(one) || this.system.isConsoleHost(one.name)).length > 0;
    job.limit(isShared ? undefined : cap);
    // A refusal that the job reports for a time when it had no limits of its own came from a job nested in it.
    if (isShared || !this.#capped.has(job)) job.refusal();
    if (isShared) this.#capped.delete(job);
    else this.#capped.set(job, {});
    return kind ? [{ session, unit, breach: { kind, scope: 'call', limit: cap[kind], peak }, mustStop: true }] : [];
  }

  /**
   * Puts a call's processes in its job. The first decides where the job nests, so that must be the wrapper's child: the
   * wrapper itself, like any child of a Node program, is in a job that kills all it holds when that program exits.
   */
  #gather({ session, call, wrapper, processes: members }: SessionUnit): Job | undefined {
    if (call === undefined) return undefined;
    const first = members.find(({ ppid }) => ppid === wrapper?.pid);
    const job = members.length > 0 ? this.#open(session, call) : this.#find(session, call);
    if (!job) return undefined;
    const inside = new Set(job.pids());
    if (inside.size === 0 && !(first && job.add(first))) return this.#capped.has(job) ? job : undefined;
    for (const member of members) if (!inside.has(member.pid) && member !== first) job.add(member);
    return job;
  }
}
