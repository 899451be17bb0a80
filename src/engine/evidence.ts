// Which processes belong together, and which of them serve.
import type { Serving, Stream } from '../system/types.js';
import { oldestFirst, type ProcessInfo } from './table.js';

/** A session whose agent runs. */
export interface Presence {
  kind: string;
  workspace: string;
}

/**
 * Sorts processes into the sets that can't be stopped in part: a parent that gets TERM passes it on, and a writer whose
 * reader has gone gets SIGPIPE. Each set is ordered oldest first.
 */
export function inseparableSets(
  members: readonly ProcessInfo[],
  streams: ReadonlyMap<number, readonly Stream[]>,
): ProcessInfo[][] {
  const setOf = new Map(members.map((member) => [member.pid, [member]]));
  const join = (onePid: number, otherPid: number): void => {
    const [one, other] = [setOf.get(onePid), setOf.get(otherPid)];
    if (!one || !other || one === other) return;
    const [smaller, larger] = one.length < other.length ? [one, other] : [other, one];
    for (const member of smaller) {
      larger.push(member);
      setOf.set(member.pid, larger);
    }
  };
  const pipesOf = (pid: number): Stream[] => (streams.get(pid) ?? []).filter(({ kind }) => kind === 'pipe');
  const readers = new Map(
    members.flatMap(({ pid }) => pipesOf(pid).flatMap(({ fd, id }) => (fd === 0 ? [[id, pid]] : []))),
  );
  for (const { pid, ppid } of members) {
    join(pid, ppid);
    for (const { fd, id } of pipesOf(pid)) {
      const reader = fd === 0 ? undefined : readers.get(id);
      if (reader !== undefined) join(pid, reader);
    }
  }
  return [...new Set(setOf.values())].map((set) => set.sort(oldestFirst));
}

/** The oldest of these processes that listens. */
export function serverAmong(
  processes: readonly ProcessInfo[],
  servers: ReadonlyMap<number, Serving>,
): ProcessInfo | undefined {
  return processes.find(({ pid }) => servers.get(pid)?.ports.length) ?? processes.find(({ pid }) => servers.has(pid));
}

export function portsOf(processes: readonly ProcessInfo[], servers: ReadonlyMap<number, Serving>): number[] {
  return [...new Set(processes.flatMap(({ pid }) => servers.get(pid)?.ports ?? []))].sort((a, b) => a - b);
}
