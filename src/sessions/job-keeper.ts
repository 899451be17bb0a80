import type { Breach, Usage } from '../limits/breach.js';
import { type Jobs, RESERVE } from '../limits/job/jobs.js';
import { sameProcess } from '../platform/processes.js';
import type { Job } from '../platform/systems.js';
import type { ProcessInfo } from '../platform/table.js';
import type { Call } from './calls.js';
import type { Registry } from './registry.js';
import { membersOf, type Session } from './session.js';

/** A command that was refused memory soon exits, and its wrapper must find the reason by then. */
const LISTEN_MS = 25;

/** Keeps the Job Objects in step with the sessions: who is in which, their limits, and what those refused. */
export class JobKeeper {
  /** Calls whose job has its limits on, with what the job has refused since the last look. */
  readonly #capped = new Map<Call, { job: Job; refused?: Breach['kind'] }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly registry: Registry,
    private readonly jobs: Jobs,
    private readonly stop: (session: Session, call: Call, breach: Breach) => void,
  ) {
    registry.listeners.add((session) => session.record.state === 'ended' && this.#forget(session));
  }

  /** After each survey. */
  tend(): void {
    this.#listen();
    for (const session of this.registry.sessions.values()) {
      for (const call of session.calls.all.values()) this.#tendCall(session, call);
      for (const number of this.jobs.of(session.record).keys()) {
        if (number !== 0 && !session.calls.all.has(number)) this.#close(session, number);
      }
      if (session.record.tree === session.record.id) this.#limitTree(session);
    }
    if (this.#capped.size > 0) this.#timer ??= setInterval(() => this.#listen(), LISTEN_MS).unref();
    else {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
  }

  #listen(): void {
    for (const capped of this.#capped.values()) {
      capped.refused ??= capped.job.refusal();
      if (capped.refused) this.registry.poke();
    }
  }

  /** What is in a job but must not count against it: agents, launchers, kept processes and Berth's own. */
  #outsiders(job: Job, counts: (process: ProcessInfo) => boolean): ProcessInfo[] {
    return job.pids().flatMap((pid) => {
      const process = this.registry.processes.get(pid);
      return process && !counts(process) ? [process] : [];
    });
  }

  #limitTree({ record }: Session): void {
    const job = this.jobs.of(record).get(0);
    if (!job) return;
    const outsiders = this.#outsiders(job, ({ pid }) => {
      const verdict = this.registry.verdicts.get(pid);
      return verdict?.role === 'member' && this.registry.sessions.get(verdict.session)?.record.tree === record.id;
    });
    job.limit({
      memory: outsiders.reduce((total, { rss }) => total + rss, record.caps.treeMemory + RESERVE.memory),
      tasks: record.caps.treeTasks + RESERVE.tasks + outsiders.length,
    });
  }

  #tendCall(session: Session, call: Call): void {
    const { record } = session;
    const members = membersOf(session)
      .filter((member) => member.call === call.number && !sameProcess(member.process, call.wrapper))
      .map(({ process }) => process)
      .sort((a, b) => a.start - b.start);
    const job = this.#gather(session, call, members);
    if (!job) return;
    const cap: Usage = { memory: record.caps.callMemory, tasks: record.caps.callTasks };
    const refused = this.#capped.get(call)?.refused;
    if (refused && !call.breach) {
      const peak = refused === 'memory' ? job.peakMemory() : cap.tasks;
      this.stop(session, call, { kind: refused, scope: 'call', limit: cap[refused], peak });
    }
    // A nested agent or a kept process can't leave the job, so the watchdog alone caps a call that has one.
    const outsiders = this.#outsiders(job, (one) => members.includes(one) || this.jobs.isIncidental(one.name));
    job.limit(outsiders.length > 0 ? undefined : cap);
    if (outsiders.length === 0 && this.#capped.has(call)) this.#capped.set(call, { job });
    else {
      // What it has to tell dates from while it had no limits, and so is a nested job's.
      job.refusal();
      if (outsiders.length === 0) this.#capped.set(call, { job });
      else this.#capped.delete(call);
    }
  }

  /**
   * Puts a call's processes in its job. The first decides where the job nests, so that must be the wrapper's child: the
   * wrapper itself, like any child of a Node program, is in a job that kills all it holds when that program exits.
   */
  #gather({ record }: Session, call: Call, members: ProcessInfo[]): Job | undefined {
    const first = members.find(({ ppid }) => ppid === call.wrapper?.pid);
    const job = members.length > 0 ? this.jobs.open(record, call.number) : this.jobs.of(record).get(call.number);
    const inside = new Set(job?.pids());
    if (inside.size === 0 && !(first && job?.add(first))) return this.#capped.has(call) ? job : undefined;
    for (const member of members) if (!inside.has(member.pid) && member !== first) job?.add(member);
    return job;
  }

  #close({ record }: Session, number: number): void {
    const job = this.jobs.of(record).get(number);
    for (const [call, capped] of this.#capped) if (capped.job === job) this.#capped.delete(call);
    this.jobs.close(record, number);
  }

  #forget(session: Session): void {
    for (const number of this.jobs.of(session.record).keys()) this.#close(session, number);
    // What it kept is still in the jobs of the sessions around it.
    for (const { record } of this.registry.sessions.values()) {
      const inside = new Set(this.jobs.of(record).get(0)?.pids());
      record.kept.push(...session.record.kept.filter(({ pid }) => inside.has(pid)));
    }
  }
}
