import { Gauge } from '../engine/containment/gauge.js';
import { MemoryGuard, type MemoryHost } from '../guards/memory/guard.js';
import { readMachineMemory } from '../sessions/caps.js';
import type { SessionParts } from '../sessions/parts.js';
import { guardedEntries, guardedUnits } from '../sessions/units.js';
import { anonymousMemory } from '../system/anonymous-memory.js';

/** The memory guard, over the sessions and what they have left. */
export function createMemoryGuard(parts: SessionParts): MemoryGuard {
  const { engine, store } = parts;
  const host: MemoryHost = {
    activity(): ReturnType<MemoryHost['activity']> {
      if (store.all.some(({ calls }) => calls.all.size > 0)) return 'working';
      return store.all.length > 0 || guardedEntries(parts).length > 0 ? 'resting' : 'none';
    },
    machine: () => readMachineMemory(parts),
    resident(): number {
      let total = guardedEntries(parts)
        .flatMap(({ family }) => family)
        .reduce((sum, { rss }) => sum + rss, 0);
      for (const verdict of engine.census.latest.judgement.verdicts.values()) {
        if (verdict.role === 'member') total += verdict.process.rss;
      }
      return total;
    },
    units: () => guardedUnits(parts),
  };
  return new MemoryGuard(host, new Gauge(engine.source, anonymousMemory), engine.clock);
}
