import { isAlive, processes } from '../../../system/processes.js';
import { UNKNOWN } from '../../../system/reading.js';
import type { Identity } from '../../../system/types.js';

/** Follows the child that does a broker's work. Without it the broker still accepts requests, and answers none. */
export class WorkerWatch {
  #children: Identity[] = [];
  #seen = false;

  constructor(private readonly broker: Identity) {}

  /** The machine's processes are read again only when every child that is known has ended. */
  check(): 'running' | 'ended' | 'never-seen' {
    if (!this.#children.some((child) => isAlive(child))) {
      const pids = processes.pids();
      if (pids === UNKNOWN) return 'running';
      const all = pids.flatMap((pid) => processes.stat(pid) ?? []);
      this.#children = all.filter(({ ppid, start }) => ppid === this.broker.pid && start >= this.broker.start);
    }
    this.#seen ||= this.#children.length > 0;
    if (this.#children.length > 0) return 'running';
    return this.#seen ? 'ended' : 'never-seen';
  }
}
