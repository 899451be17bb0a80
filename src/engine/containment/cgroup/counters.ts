import { join } from 'node:path';
import type { Breach } from '../breach.js';
import type { Account } from '../containment.js';
import { readCounter, readNumber } from './files.js';
import { isBound } from './machine-bound.js';

/** Nothing if the group is not there. */
export function readAccount(group: string): Account | undefined {
  const tasks = readNumber(group, 'pids.current');
  if (tasks === undefined) return undefined;
  const memory = readNumber(group, 'memory.current') ?? 0;
  return {
    tasks,
    memory,
    cpuMs: Math.round((readCounter(group, 'cpu.stat', 'usage_usec') ?? 0) / 1000),
    peakMemory: readNumber(group, 'memory.peak') ?? memory,
    peakTasks: readNumber(group, 'pids.peak') ?? tasks,
  };
}

export function oomKills(leaf: string): number {
  return readCounter(leaf, 'memory.events', 'oom_kill') ?? 0;
}

/** Whose limit killed in this leaf: the innermost group with a fixed limit that counts an `oom` of its own. */
export function memoryBreach(leaf: string): Breach {
  const scopes = [
    ['call', '.'],
    ['tree', '../..'],
    ['total', '../../..'],
  ] as const;
  const wasHit = (group: string): boolean =>
    !!readCounter(group, 'memory.events.local', 'oom') && !!readNumber(group, 'memory.max') && !isBound(group);
  const [scope, up] = scopes.find(([, path]) => wasHit(join(leaf, path))) ?? ['machine', '.'];
  const limit = readNumber(join(leaf, up), 'memory.max') ?? 0;
  return { kind: 'memory', scope, limit, peak: readNumber(leaf, 'memory.peak') ?? limit };
}

/** Linux 6.1 counts here a refusal by any limit above too. 6.12 counts only the leaf's own. */
export function forkRefusals(leaf: string): number {
  return readCounter(leaf, 'pids.events', 'max') ?? 0;
}

/** Zero before Linux 6.11, where the leaves count them. */
export function treeForkRefusals(tree: string): number {
  return readCounter(tree, 'pids.events.local', 'max') ?? 0;
}
