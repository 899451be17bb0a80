import { existsSync } from 'node:fs';
import { consult } from '../base/protocol/connect.js';
import type { ListedProcess, ListedSession, ListedTree, Listing, Overview } from '../base/protocol/messages/listing.js';
import { readBranch } from '../reports/branch.js';
import { processes } from '../system/processes.js';
import { known } from '../system/reading.js';
import { listeningPorts } from '../system/sockets.js';
import { activityOf } from './activity.js';
import { findPanes } from './panes.js';
import { workspacesIn } from './workspaces.js';

function mergePorts(holders: readonly { ports: readonly number[] }[]): number[] {
  return [...new Set(holders.flatMap(({ ports }) => ports))].sort((a, b) => a - b);
}

export function sum<Item>(items: readonly Item[], amount: (item: Item) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

export function addUp(id: string, sessions: readonly ListedSession[]): ListedTree {
  return {
    id,
    sessions: sessions.map((session) => session.id),
    memory: sum(sessions, ({ memory }) => memory),
    tasks: sum(sessions, ({ tasks }) => tasks),
    cpuMs: sum(sessions, ({ cpuMs }) => cpuMs),
    ports: mergePorts(sessions),
    idleMs: Math.min(...sessions.map(({ idleMs }) => idleMs)),
  };
}

export function treesOf(sessions: readonly ListedSession[]): ListedTree[] {
  const members = (id: string): ListedSession[] => sessions.filter(({ tree }) => tree === id);
  return [...new Set(sessions.map(({ tree }) => tree))].map((id) => addUp(id, members(id)));
}

/** A session and all that are nested in it. */
export function familyOf(listing: Listing, session: ListedSession): ListedSession[] {
  const children = listing.sessions.filter(({ parent }) => parent === session.id);
  return [session, ...children.flatMap((child) => familyOf(listing, child))];
}

export function processesOf(session: ListedSession): ListedProcess[] {
  return [...session.calls.flatMap((call) => call.processes), ...session.processes, ...session.spared];
}

function addPorts(sessions: readonly ListedSession[], { brokers, kept }: Pick<Overview, 'brokers' | 'kept'>): void {
  const listed = sessions.flatMap(processesOf);
  // Parents are mostly older than their children, so a server's socket is credited to it and not to a worker.
  const pids = [...listed].sort((a, b) => (a.startedAt < b.startedAt ? -1 : a.startedAt > b.startedAt ? 1 : 0));
  const owners = [...brokers, ...sessions, ...pids].flatMap(({ pid }) => pid ?? []);
  const found = listeningPorts([...new Set([...owners, ...kept.flatMap((entry) => entry.pids)])]);
  const byPid = known(found)?.byPid ?? new Map<number, Set<number>>();
  const portsOf = (pid: number): number[] => [...(byPid.get(pid) ?? [])].sort((a, b) => a - b);
  for (const one of listed) {
    // In a sandbox's own pid namespace, the supervisor's pids name other processes.
    if (byPid.has(one.pid) && processes.stat(one.pid)?.name === one.name) one.ports = portsOf(one.pid);
  }
  for (const broker of brokers) broker.ports = portsOf(broker.pid ?? 0);
  for (const entry of kept) entry.ports = mergePorts(entry.pids.map((pid) => ({ ports: portsOf(pid) })));
  for (const session of sessions) {
    for (const call of session.calls) call.ports = mergePorts(call.processes);
    session.ports = mergePorts([{ ports: portsOf(session.pid) }, ...session.calls, ...session.processes]);
  }
}

/** What `berth ps --json` prints. */
export function list(): Promise<Overview> {
  return readListing();
}

/** All that `ps` and `top` show. */
export async function readListing(timeoutMs?: number): Promise<Overview> {
  const [listing, found] = await consult(
    (line) => Promise.all([line.request('session.list', {}, timeoutMs), line.request('broker.list', {}, timeoutMs)]),
    { timeoutMs },
  );
  const { sessions, kept } = listing;
  const brokers = found.map((broker) => ({ ...broker, ports: [] }));
  if (sessions.length + brokers.length + kept.length > 0) addPorts(sessions, { brokers, kept });
  const panes = await findPanes(sessions);
  const shown = sessions.map((session) => ({
    ...session,
    ...activityOf(session, Date.now()),
    branch: readBranch(session.workspace),
    pane: panes.get(session.id) ?? null,
  }));
  const overview = { trees: treesOf(sessions), ...listing, sessions: shown, brokers };
  const removedWorkspaces = workspacesIn(overview).filter((workspace) => !existsSync(workspace));
  return removedWorkspaces.length > 0 ? { ...overview, removedWorkspaces } : overview;
}

/** The trees in which nothing has happened for that long. */
export function idleFor(listing: Overview, ms: number): Overview {
  const trees = listing.trees.filter(({ idleMs }) => idleMs >= ms);
  const sessions = listing.sessions.filter(({ tree }) => trees.some(({ id }) => id === tree));
  const isTheirs = ({ session }: { session: string | null }): boolean => sessions.some(({ id }) => id === session);
  return {
    trees,
    sessions,
    brokers: [],
    kept: [],
    alerts: listing.alerts.filter(isTheirs),
    containers: listing.containers?.filter(isTheirs),
    filesInMemory: listing.filesInMemory?.filter(isTheirs),
  };
}
