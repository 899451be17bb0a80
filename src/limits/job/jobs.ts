import type { Job, Windows } from '../../platform/systems.js';
import type { Usage } from '../breach.js';

/**
 * An agent can't be outside the job that its commands are born in, and a job refuses whoever asks last. The watchdog
 * acts at the ceiling itself, so the job's own limit sits this much higher, where only a burst can reach it.
 */
export const RESERVE: Usage = { memory: 1024 ** 3, tasks: 32 };

export interface Placed {
  id: string;
  since: number;
}

/** The Job Objects of sessions and of their calls. Call 0 stands for the session's own. */
export class Jobs {
  readonly #open = new Map<string, Map<number, Job>>();

  constructor(private readonly windows: Windows) {}

  /** Makes the job, or takes over the one that an earlier supervisor made. */
  open({ id, since }: Placed, call: number): Job | undefined {
    const jobs = this.#open.get(id) ?? new Map<number, Job>();
    this.#open.set(id, jobs);
    if (!jobs.has(call)) {
      const job = this.windows.Job.open({ session: id, call }, since);
      if (job) jobs.set(call, job);
      if (call !== 0) job?.listen();
    }
    return jobs.get(call);
  }

  of({ id }: Placed): ReadonlyMap<number, Job> {
    return this.#open.get(id) ?? new Map();
  }

  /** Whether a process only serves the others' console, and so is no reason to change a limit. */
  isIncidental(name: string): boolean {
    return this.windows.isConsoleHost(name);
  }

  /** What is still in the job was kept, and is no longer bound by its limits. */
  close({ id }: Placed, call: number): void {
    const jobs = this.#open.get(id);
    jobs?.get(call)?.limit();
    jobs?.get(call)?.close();
    jobs?.delete(call);
    if (jobs?.size === 0) this.#open.delete(id);
  }
}
