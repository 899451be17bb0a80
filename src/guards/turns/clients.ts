import type { Clock } from '../../system/clock.js';
import type { ProcessSource } from '../../system/types.js';
import type { SeenCall } from './ports.js';

/** On macOS each reading runs lsof. A client that connects to a paused server waits this long for it at most. */
const FRESH_MS = 1000;

/** Finds the calls that serve somebody. A test that talks to its own server serves nobody. */
export class Clients {
  #last: { at: number; asked: Set<string>; serving: Set<string> } | undefined;

  constructor(
    private readonly machine: { clock: Clock; source: Pick<ProcessSource, 'servers'> },
    private readonly mayHoldSocket: (pid: number) => boolean,
  ) {}

  servingAmong(calls: readonly SeenCall[]): ReadonlySet<string> {
    const at = this.machine.clock.elapsed();
    const started = calls.filter(({ processes }) => processes.length > 0);
    const last = this.#last;
    if (last && at - last.at < FRESH_MS && started.every(({ id }) => last.asked.has(id))) return last.serving;
    // Calls go on growing while the socket tables are read, so they are read only if they could show something.
    const pids = started.flatMap(({ processes }) => processes.map(({ pid }) => pid));
    const servers = pids.some(this.mayHoldSocket) ? this.machine.source.servers?.(pids) : undefined;
    const serves = ({ processes }: SeenCall): boolean => {
      const own = new Set<number | 'outside'>(processes.map(({ pid }) => pid));
      return processes.some(({ pid }) => servers?.get(pid)?.clients.some((client) => !own.has(client)));
    };
    const idsOf = (some: readonly SeenCall[]): Set<string> => new Set(some.map(({ id }) => id));
    this.#last = { at, asked: idsOf(started), serving: idsOf(started.filter(serves)) };
    return this.#last.serving;
  }
}
