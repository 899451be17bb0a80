import type { ListedProcess } from '../base/protocol/messages/listing.js';
import { ageOf } from './format.js';
import { sum } from './listing.js';
import type { Branch, Row } from './tree.js';

export function processLabel({ name, script }: Pick<ListedProcess, 'name' | 'script'>): string {
  return script && !script.startsWith(name) ? `${name} ${script}` : (script ?? name);
}

/** vite, and not `node vite.js`. */
export function familiarName(process: ListedProcess): string {
  return process.knownAs ?? processLabel(process);
}

export function processBranch(
  process: ListedProcess & { reason?: string },
  stop: Row['stop'],
  text: string = processLabel(process),
): Branch {
  const { pid, memory, tasks, cpuMs, ports, reason } = process;
  const row: Row = {
    ...{ kind: 'process', id: String(pid), pid, text, memory, tasks, cpuMs, ports, ageMs: ageOf(process.startedAt) },
    ...{ state: reason ? 'kept' : '', tone: 'good', stop, keep: reason ? [] : [pid] },
    detail: `pid ${pid}${reason ? `, outlives the session: ${reason}` : `, child of ${process.ppid}`}`,
  };
  return { row, children: [] };
}

/** Past the limit, the listeners and the largest stay, and one row stands for the rest. */
export function processBranches(
  all: readonly ListedProcess[],
  owner: string,
  limit: number,
  stop?: Row['stop'],
): Branch[] {
  const ranked = [...all].sort((a, b) => b.ports.length - a.ports.length || b.memory - a.memory);
  const rest = new Set(all.length > limit ? ranked.slice(limit - 1) : []);
  const branches = all.filter((one) => !rest.has(one)).map((one) => processBranch(one, stop));
  if (rest.size === 0) return branches;
  const [memory, tasks] = [sum([...rest], (one) => one.memory), sum([...rest], (one) => one.tasks)];
  const text = `and ${rest.size} more`;
  const row: Row = { kind: 'rest', id: `${owner}+`, text, memory, tasks, ports: [], detail: '' };
  return [...branches, { row, children: [] }];
}

/** The rows that stand for servers where no other process is listed. */
export function serverBranches(all: readonly ListedProcess[], stop?: Row['stop']): Branch[] {
  return all.filter(({ ports }) => ports.length > 0).map((one) => processBranch(one, stop, familiarName(one)));
}
