import type { JobObjects } from '../../../system/interface/resources.js';
import type { Usage } from '../../../system/types.js';
import { tagOf } from '../../marks.js';
import { sessionOwner } from '../../owner.js';
import type { ContainedSession } from '../containment.js';

export type Job = JobObjects['Job']['prototype'];

/**
 * An agent can't be outside the job that its commands are born in, and a job refuses whoever asks last. The watchdog
 * acts at the ceiling itself, so the job's own limit sits this much higher, where only a burst can reach it.
 */
export const RESERVE: Usage = { memory: 1024 ** 3, tasks: 32 };

/** The Job Objects of sessions and of their calls. Without a call's number, each method means the session's own job. */
export class Jobs {
  readonly #open = new Map<string, Map<number | undefined, Job>>();

  constructor(private readonly system: JobObjects) {}

  /** Makes the job, or takes over the one that an earlier supervisor made. */
  open({ id, since }: ContainedSession, call?: number): Job | undefined {
    const jobs = this.#open.get(id) ?? new Map<number | undefined, Job>();
    this.#open.set(id, jobs);
    if (!jobs.has(call)) {
      const job = this.system.Job.open(tagOf(sessionOwner(id, call)), since);
      if (job) jobs.set(call, job);
      if (call !== undefined) job?.listen();
    }
    return jobs.get(call);
  }

  find({ id }: ContainedSession, call?: number): Job | undefined {
    return this.#open.get(id)?.get(call);
  }

  /** Whether a process only serves the others' console, and so is no reason to change a limit. */
  isIncidental(name: string): boolean {
    return this.system.isConsoleHost(name);
  }

  /** Closes one call's job, or all of the session's. What is still in them was kept, and loses their limits. */
  close({ id }: ContainedSession, call?: number): Job[] {
    const jobs = this.#open.get(id) ?? new Map<number | undefined, Job>();
    const closing = [...jobs].filter(([number]) => call === undefined || number === call);
    for (const [number, job] of closing) {
      job.limit();
      job.close();
      jobs.delete(number);
    }
    if (jobs.size === 0) this.#open.delete(id);
    return closing.map(([, job]) => job);
  }
}
