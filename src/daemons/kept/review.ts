// Observes leftovers, at their session's end and for as long as they stay, and asks the table for the fate of each.

import type { Engine } from '../../engine/engine.js';
import type { Presence } from '../../engine/evidence.js';
import type { ProcessInfo } from '../../engine/table.js';
import { known, UNKNOWN } from '../../system/reading.js';
import { repositoryOf } from '../../system/repository.js';
import type { Serving } from '../../system/types.js';
import type { Activity, Span } from './activity.js';
import { type Fate, fateOf, type Observed, RETURNED_TO_MS, type Stays } from './fate.js';
import type { History, LeftoverStay, LeftoverTerms, Standing } from './record.js';
import type { KeptStore } from './store.js';

/** Work that is older than this when it is first looked at is over. */
const RECENT_MS = 60_000;
/** Every program computes and writes while it starts. After its session's end it gets the shorter time for that. */
const START_UP_MS = { inSession: 2000, afterEnd: 1000 } as const;

/** Processes of an ended session that live or go together. */
export interface Leftover extends LeftoverTerms {
  /** Oldest first. */
  processes: readonly ProcessInfo[];
  workspace: string;
  history: History;
  /** The next three are known only at the session's end. */
  isTied?: boolean;
  replaces?: Standing;
  hasUnreadStreams?: boolean;
}

/** What one review has read. */
export interface LeftoverReadings {
  engine: Pick<Engine, 'source' | 'clock'>;
  activity: Activity;
  sessions: readonly Presence[];
  /** The pids of all leftovers and of all that is being stopped. They are no clients from outside. */
  inside: ReadonlySet<number>;
  servers: ReadonlyMap<number, Serving>;
  hasUnreadServers: boolean;
  displayClients: readonly number[];
}

export function takeReadings({ engine, activity, options }: KeptStore, inside: ReadonlySet<number>): LeftoverReadings {
  const servers = engine.source.servers([...inside]);
  const displayClients = engine.source.diagnostics?.displayClients([...inside]);
  return {
    engine,
    activity,
    sessions: options.sessions(),
    inside,
    servers: known(servers) ?? new Map(),
    displayClients: known(displayClients) ?? [],
    hasUnreadServers: servers === UNKNOWN || displayClients === UNKNOWN,
  };
}

export interface Reviewed<Subject extends Leftover> {
  leftover: Subject;
  observed: Observed;
  fate: Fate;
}

function latest(times: readonly (number | null | undefined)[]): number | null {
  const known = times.filter((time) => typeof time === 'number');
  return known.length > 0 ? Math.round(Math.max(...known)) : null;
}

/** Whether it holds a socket that leads to something else than a leftover, as a client of a database or a host does. */
export function isConnectedOutside(processes: readonly ProcessInfo[], { engine, servers }: LeftoverReadings): boolean {
  const pids = processes.map(({ pid }) => pid);
  if ([...servers.values()].some(({ clients }) => pids.some((pid) => clients.includes(pid)))) return false;
  const channels = engine.source.channels?.(pids);
  if (channels === UNKNOWN) return true;
  const sockets = [...(channels?.values() ?? [])].flat().filter(({ kind }) => kind === 'socket');
  const ownEnds = new Set(sockets.map(({ end }) => end));
  const inherited = new Set(sockets.flatMap(({ fd, end }) => (fd <= 2 ? end : [])));
  return sockets.some(({ end, farEnd }) => !inherited.has(end) && !ownEnds.has(farEnd ?? ''));
}

/** The history, with what the samples since the last review add to it. */
function extendHistory({ processes, history }: Leftover, readings: LeftoverReadings): History {
  const { engine, activity, servers } = readings;
  const now = engine.clock.now();
  const wallTime = (elapsed: number): number => elapsed + now - engine.clock.elapsed();
  const serving = processes.flatMap(({ pid }) => servers.get(pid) ?? []);
  const kind = serving.some(({ ports }) => ports.length > 0) ? 'tcp' : serving.length > 0 ? 'unix' : null;
  // A server stays one while it restarts.
  const server = kind ?? history.server;
  const bornAt = engine.source.startedAt(processes[0]?.start ?? 0);
  const afterEnd = Math.max(history.endedAt - 1, bornAt + START_UP_MS.afterEnd);
  // What a server did for its session, such as a rebuild, does not show that it has work of its own.
  const countsFrom = server ? afterEnd : Math.min(afterEnd, bornAt + START_UP_MS.inSession);
  const lastOf = (sign: 'computed' | 'worked' | 'stirred' | 'ranCommand'): number | null => {
    const counts = (span: Span): boolean => wallTime(span.from) >= countsFrom && wallTime(span.to) > now - RECENT_MS;
    return latest(
      activity.workOf(processes).map(({ [sign]: span }) => (span && counts(span) ? wallTime(span.to) : null)),
    );
  };
  // A daemon writes to keep house, as a database does, so only computing is its work.
  const worked = lastOf(server && history.detached === 'session' ? 'computed' : 'worked');
  // No system counts the bytes that a process sends or receives on a socket.
  const stirred = history.detached && !server ? lastOf('stirred') : null;
  const transferred =
    stirred !== null && stirred > (worked ?? 0) + 1 && isConnectedOutside(processes, readings) ? stirred : null;
  // Where it can't be told whether a detached script's commands wrote anything, each is taken to have.
  const ranCommand = history.detached && !server ? lastOf('ranCommand') : null;

  const use = activity.useOf(processes);
  // Where short requests can't be seen, the session's end counts as one. So does any work, for at most a day.
  // A socket that a leftover is connected to is plumbing, as between docker and its Compose plugin, unless a daemon has it.
  const mayHaveRequests = ({ hidesRequests, clients }: Serving): boolean =>
    !!hidesRequests && (history.detached === 'session' || clients.every((client) => client === 'outside'));
  const isInDoubt = serving.some(mayHaveRequests) && now < history.endedAt + RETURNED_TO_MS;
  const supposed = isInDoubt ? [history.endedAt, lastOf('worked')] : [];
  return {
    ...history,
    server,
    workedAt: latest([history.workedAt, worked, transferred, ranCommand]),
    usedAt: latest([history.usedAt, ...supposed, ...use.map(({ usedAt }) => usedAt && wallTime(usedAt))]),
    isReturnedTo: history.isReturnedTo || use.some(({ isReturnedTo }) => isReturnedTo),
  };
}

function sessionServed(
  leftover: Leftover,
  history: History,
  { sessions, engine }: LeftoverReadings,
): string | undefined {
  const { workspace, servesWorkspace, hookOf } = leftover;
  if (history.server === 'tcp' && servesWorkspace) {
    const workspaces = new Set(sessions.map((session) => session.workspace));
    if (workspaces.has(workspace)) return 'its workspace has a session';
    if ([...workspaces].some((other) => repositoryOf(other) === history.repository))
      return 'its repository has a session';
  }
  // What a hook has only just begun is a worker, until it has outlasted its time to finish.
  const isWorker = history.isHooksWork && !history.server && engine.clock.now() < history.endedAt + history.finishMs;
  return !isWorker && sessions.some(({ kind }) => kind === hookOf) ? `a ${hookOf} session runs` : undefined;
}

function observe(leftover: Leftover, readings: LeftoverReadings): Observed {
  const { processes, lingerMs, isTied = false, replaces } = leftover;
  const { activity, servers, inside } = readings;
  activity.sampleWork(processes);
  for (const one of processes) {
    const serving = servers.get(one.pid);
    if (serving) activity.sampleUse(one, serving, (client) => !inside.has(client));
  }
  const history = extendHistory(leftover, readings);
  const use = activity.useOf(processes);
  const hasInsideClient = processes.some(({ pid }) => servers.get(pid)?.clients.some((client) => client !== 'outside'));
  // Requests that go on after the agent's end are somebody else's, unless a leftover is seen to make some.
  const hasOutsideClient = use.some(({ hadClient }) => hadClient) || (history.isReturnedTo && !hasInsideClient);
  const serves = sessionServed(leftover, history, readings);
  const isUnread = readings.hasUnreadServers || !!leftover.hasUnreadStreams;
  const isOnDesktop = processes.some(({ pid }) => readings.displayClients.includes(pid));
  return { ...history, isUnread, isOnDesktop, lingerMs, isTied, replaces, hasOutsideClient, serves, isNeeded: false };
}

/**
 * Leftovers are reviewed together, since one that stays keeps the servers that it is connected to. Two that only talk
 * to each other keep nothing alive.
 */
export function reviewLeftovers<Subject extends Leftover>(
  leftovers: readonly Subject[],
  readings: LeftoverReadings,
): Reviewed<Subject>[] {
  const observations = leftovers.map((leftover) => ({ leftover, observed: observe(leftover, readings) }));
  const now = readings.engine.clock.now();
  const all = observations.map((one) => ({ ...one, fate: fateOf(one.observed, now) }));
  for (let isSettled = false; !isSettled; ) {
    const staying = new Set<number | 'outside'>(
      all.flatMap(({ leftover, fate }) => (fate.do === 'stop' ? [] : leftover.processes.map(({ pid }) => pid))),
    );
    const needed = all.filter(
      ({ leftover, observed, fate }) =>
        fate.do === 'stop' &&
        !observed.isNeeded &&
        leftover.processes.some(({ pid }) => readings.servers.get(pid)?.clients.some((client) => staying.has(client))),
    );
    for (const one of needed) {
      one.observed.isNeeded = true;
      one.fate = fateOf(one.observed, now);
    }
    isSettled = needed.length === 0;
  }
  return all;
}

/** What goes on record for a leftover that stays. */
export function stayOf({ leftover, observed }: Reviewed<Leftover>, { do: outcome, until }: Stays): LeftoverStay {
  const { lingerMs, servesWorkspace, hookOf } = leftover;
  const { server, usedAt, workedAt, isReturnedTo } = observed;
  const terms = {
    lingerMs,
    servesWorkspace,
    hookOf,
    history: { ...leftover.history, server, usedAt, workedAt, isReturnedTo },
  };
  return outcome === 'finish' && until !== null
    ? { kind: 'finishing', until, ...terms }
    : { kind: 'lingering', until, ...terms };
}
