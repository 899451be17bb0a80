import type { Tone } from './format.js';

/** One line of `ps` or `top`. Its text is not yet safe to print. */
export interface Row {
  kind: 'session' | 'call' | 'process' | 'broker' | 'kept' | 'rest';
  /** Unique in a listing, and the same from one listing to the next. */
  id: string;
  /** What `berth stop` calls it, if not its id. */
  name?: string;
  pid?: number;
  /** The lines that tie it to its parent. */
  branch?: string;
  text: string;
  detail: string;
  state?: string;
  tone?: Tone;
  memory?: number;
  cap?: number;
  tasks?: number;
  peakMemory?: number | null;
  peakTasks?: number | null;
  cpuMs?: number;
  /** Of one core, since the listing before. */
  cpuShare?: number;
  ageMs: number;
  idleMs?: number;
  ports: readonly number[];
  /** What stopping it would stop, and how to name that in a question. */
  stop?: { id: string; subject: string };
  /** The processes that keeping it would keep, with their children. */
  keep?: readonly number[];
}

export interface Branch {
  row: Row;
  children: Branch[];
}

export function flatten(branches: readonly Branch[], indent?: string): Row[] {
  return branches.flatMap(({ row, children }, index) => {
    if (indent === undefined) return [row, ...flatten(children, '')];
    const last = index === branches.length - 1;
    return [
      { ...row, branch: `${indent}${last ? '└ ' : '├ '}` },
      ...flatten(children, `${indent}${last ? '  ' : '│ '}`),
    ];
  });
}
