import { formatSize } from '../../base/text/units.js';
import type { Usage } from '../../system/types.js';

export const UNLIMITED: Readonly<Usage> = { memory: Number.POSITIVE_INFINITY, tasks: Number.POSITIVE_INFINITY };

export function leastOf(amounts: readonly Usage[]): Usage {
  return amounts.reduce(
    (least, { memory, tasks }) => ({ memory: Math.min(least.memory, memory), tasks: Math.min(least.tasks, tasks) }),
    UNLIMITED,
  );
}

/** A cap that fired. `total` is the ceiling for all trees, and `machine` what the machine had to spare. */
export interface Breach {
  kind: 'memory' | 'tasks';
  scope: 'call' | 'tree' | 'total' | 'machine';
  limit: number;
  /** Of the offending call. */
  peak: number;
}

/** As the call wrapper reads and writes it. explanation.ts has the wording that the agent sees. */
export function encodeBreach({ kind, scope, limit, peak }: Breach): string {
  return `${kind} ${scope} ${Math.round(limit)} ${Math.round(peak)}`;
}

export function decodeBreach(text: string): Breach | undefined {
  const [, kind, scope, limit, peak] = /^(memory|tasks) (call|tree|total|machine) (\d+) (\d+)$/.exec(text) ?? [];
  return kind ? ({ kind, scope, limit: Number(limit), peak: Number(peak) } as Breach) : undefined;
}

export function describeBreach({ kind, scope, limit, peak }: Breach): string {
  const amount = (value: number): string => (kind === 'memory' ? formatSize(value) : String(value));
  if (scope === 'machine') return `the machine ran out of memory (peak ${amount(peak)})`;
  const whose = scope === 'total' ? "all trees'" : `the ${scope}'s`;
  return `it reached ${whose} ${kind === 'memory' ? 'memory' : 'task'} limit of ${amount(limit)} (peak ${amount(peak)})`;
}
