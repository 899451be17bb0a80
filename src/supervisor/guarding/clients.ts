// Finds the calls that others depend on, and that must therefore not be paused.

import type { Engine } from '../../engine/engine.js';
import type { Turn } from '../../guards/turns/turn.js';
import { UNKNOWN } from '../../system/reading.js';
import type { ProcessSource } from '../../system/source.js';

/** A client that connects to a paused server waits this long for it at most. */
const FRESH_MS = 1000;

function idsOf(turns: readonly Turn[]): Set<string> {
  return new Set(turns.map(({ id }) => id));
}

function pidsOf(turns: readonly Turn[]): number[] {
  return turns.flatMap(({ processes }) => processes.map(({ pid }) => pid));
}

/** Finds the calls that serve somebody. A test that talks to its own server serves nobody. */
export class Clients {
  #last: { at: number; asked: Set<string>; serving: Set<string> } | undefined;

  constructor(private readonly engine: Pick<Engine, 'clock' | 'source'>) {}

  servingAmong(turns: readonly Turn[]): ReadonlySet<string> {
    const { clock, source } = this.engine;
    const at = clock.elapsed();
    const started = turns.filter(({ processes }) => processes.length > 0);
    const last = this.#last;
    if (last && at - last.at < FRESH_MS && started.every(({ id }) => last.asked.has(id))) return last.serving;
    // Calls go on growing while the socket tables are read, so they are read only if they could show something.
    const pids = pidsOf(started);
    const servers = pids.some(source.mayHoldSocket) ? source.servers(pids) : undefined;
    const serves = ({ processes }: Turn): boolean => {
      // A call that may have a client must not be paused.
      if (servers === UNKNOWN) return true;
      const own = new Set<number | 'outside'>(processes.map(({ pid }) => pid));
      return processes.some(({ pid }) => servers?.get(pid)?.clients.some((client) => !own.has(client)));
    };
    this.#last = { at, asked: idsOf(started), serving: idsOf(started.filter(serves)) };
    return this.#last.serving;
  }
}

export function lockingAmong(turns: readonly Turn[], source: ProcessSource): Set<string> {
  const pids = pidsOf(turns);
  const found = pids.length > 0 ? source.lockHolders?.(pids) : [];
  const holders = new Set(found === UNKNOWN ? pids : found);
  return idsOf(turns.filter(({ processes }) => processes.some(({ pid }) => holders.has(pid))));
}
