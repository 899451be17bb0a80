// Owned is not unwanted. These functions weigh whether somebody still wants a process that could be stopped.
import type { Serving, Stream } from '../platform/types.js';
import { oldestFirst, type ProcessInfo } from './table.js';

/** Processes that live or go together, as a server does with what started it and all that it runs. */
export interface Candidate {
  processes: readonly ProcessInfo[];
  workspace: string;
  /** False for an MCP server, whose port is of no use to another session. */
  servesWorkspace: boolean;
  /** The agent whose hook started it, if one did. */
  hookOf: string | null;
  /** It stays in any case, as one that is finishing does. So its connections count as a client's. */
  stays?: boolean;
}

/** A session whose agent runs. */
export interface Presence {
  kind: string;
  workspace: string;
}

export type Want = 'client' | 'workspace' | 'agent';

/** Completes "it stays ...". */
export function describeWant(want: Want, hookOf: string | null): string {
  if (want === 'client') return 'while it is in use';
  return want === 'workspace' ? 'while its workspace has a session' : `while a ${hookOf} session runs`;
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

/**
 * Which candidates somebody wants, and why. A client counts only if it is no candidate, or is itself wanted, so two that
 * talk only to each other keep nothing alive. `leaving` are pids that are about to be stopped whatever the answer.
 */
export function findWanted<Weighed extends Candidate>(
  candidates: readonly Weighed[],
  servers: ReadonlyMap<number, Serving>,
  sessions: readonly Presence[],
  leaving: ReadonlySet<number> = new Set(),
): Map<Weighed, Want> {
  const candidateOf = new Map(
    candidates.flatMap((candidate) => candidate.processes.map(({ pid }) => [pid, candidate])),
  );
  const wanted = new Map<Weighed, Want>();
  for (const candidate of candidates) {
    const { processes, workspace, servesWorkspace, hookOf } = candidate;
    const isShared = servesWorkspace && !!serverAmong(processes, servers);
    if (isShared && sessions.some((session) => session.workspace === workspace)) wanted.set(candidate, 'workspace');
    else if (sessions.some(({ kind }) => kind === hookOf)) wanted.set(candidate, 'agent');
  }
  const hasClient = (candidate: Weighed): boolean =>
    candidate.processes.some(({ pid }) =>
      servers.get(pid)?.clients.some((client) => {
        if (client === 'outside') return true;
        const other = candidateOf.get(client);
        return other ? other !== candidate && (other.stays || wanted.has(other)) : !leaving.has(client);
      }),
    );
  // Each round can add a server that the last round's were using.
  for (let added = true; added; ) {
    const used = candidates.filter((candidate) => wanted.get(candidate) !== 'client' && hasClient(candidate));
    for (const candidate of used) wanted.set(candidate, 'client');
    added = used.length > 0;
  }
  return wanted;
}
