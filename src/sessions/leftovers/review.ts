// A session's end: its leftovers are watched until it is clear which are at work, and those that stay move to the kept.

import { containFault } from '../../base/log/faults.js';
import { trace } from '../../base/log/trace.js';
import { isPluginJob } from '../../daemons/brokers/foreign/codex-plugin.js';
import { REST_MS, SAMPLE_MS } from '../../daemons/kept/activity.js';
import { isLeftover, type Standing } from '../../daemons/kept/record.js';
import {
  type LeftoverReadings,
  type Reviewed,
  reviewLeftovers,
  stayOf,
  takeReadings,
} from '../../daemons/kept/review.js';
import type { Survey } from '../../engine/census.js';
import { type Presence, portsOf, serverAmong } from '../../engine/evidence.js';
import { knownName } from '../../engine/names.js';
import { sessionOwner } from '../../engine/owner.js';
import type { Member } from '../../engine/session-verdicts.js';
import { identityKey, isAlive, sameProcess } from '../../system/processes.js';
import { hasAgent } from '../life/states.js';
import type { SessionsAndKept } from '../parts.js';
import type { Session } from '../session.js';
import { release } from '../sparing/release.js';
import type { SessionStore } from '../store.js';
import { type Inherited, isAsleep, type Remains, readInherited, readLeftovers, type SessionLeftover } from './read.js';

/** No session's end waits longer than this. */
const MOST_WATCH_MS = 3000;

/** An ended session whose leftovers are being watched. Times are on the clock that never steps. */
interface Watch {
  since: number;
  nextLookAt: number;
  tiedCalls: ReadonlySet<number>;
}

const watches = new WeakMap<Session, Watch>();
const inheritances = new WeakMap<Session, Inherited>();

/** The sessions that can still want something. */
export function presences(store: SessionStore): Presence[] {
  return store.all
    .filter(({ record }) => hasAgent(record.state) || record.state === 'handing-over')
    .map(({ record }) => record);
}

/** Samples what may be left when the session ends, so that most leftovers need no watching then. */
export function sampleBackground(
  { engine, kept }: SessionsAndKept,
  session: Session,
  { table, judgement }: Survey,
): void {
  const { record, calls } = session;
  for (const first of [record.agent, record.launcher]) {
    const row = first && table.get(first.pid);
    if (inheritances.has(session) || !row || !sameProcess(row, first)) continue;
    const inherited = readInherited(engine.source, row);
    // An agent that has ended since the scan shows no variables. Its launcher had the same.
    if (isAlive(row, engine.source)) inheritances.set(session, inherited);
  }
  const isInBackground = ({ call, relays, process: { name } }: Member): boolean =>
    !relays && name !== 'sleep' && (call === undefined || !calls.all.get(call)?.wrapper);
  const members = judgement.membersOf(record.id).filter(isInBackground);
  kept.activity.sampleWork(members.map((member) => member.process));
}

/** Whether the session has ended, and the next look at its leftovers is due. */
export function isReviewDue({ engine }: SessionsAndKept, session: Session): boolean {
  const nextLookAt = watches.get(session)?.nextLookAt ?? Number.NEGATIVE_INFINITY;
  return session.record.state === 'stopping' && !session.reviewed && engine.clock.elapsed() >= nextLookAt;
}

function watchOf({ engine }: SessionsAndKept, session: Session): Watch {
  const tied = [...session.calls.all.values()].filter(
    ({ wrapper, interrupted, number }) =>
      wrapper || interrupted || engine.enforcer.isStopping(sessionOwner(session.record.id, number)),
  );
  const since = engine.clock.elapsed();
  const watch = watches.get(session) ?? {
    since,
    nextLookAt: since,
    tiedCalls: new Set(tied.map(({ number }) => number)),
  };
  watches.set(session, watch);
  return watch;
}

/** Whether a leftover that would be stopped could yet turn out to be at work or in use. */
function isInDoubt(
  { leftover, observed, fate }: Reviewed<SessionLeftover>,
  { activity, engine }: LeftoverReadings,
): boolean {
  const { processes, session, isTied, lingerMs, history } = leftover;
  const watchedMs = engine.clock.elapsed() - (watches.get(session)?.since ?? 0);
  if (fate.do !== 'stop' || session.reviewed || watchedMs >= MOST_WATCH_MS || lingerMs + history.finishMs === 0)
    return false;
  if (isTied) return observed.usedAt !== null && watchedMs < REST_MS.other;
  const work = activity.workOf(processes);
  const [first] = work;
  if (!first || isAsleep(processes)) return false;
  // One sample says nothing of a command that an old script has only just begun.
  if (watchedMs < REST_MS.server && work.some((one) => one.sampledAt === one.firstSampledAt)) return true;
  const restsSince = work.reduce((time, { worked }) => Math.max(time, worked?.to ?? 0), first.firstSampledAt);
  return first.sampledAt - restsSince < (observed.server ? REST_MS.server : REST_MS.other);
}

/** Moves a leftover from its session to the kept. Its new record comes first, so that a crash loses nothing. */
function letStay(
  parts: SessionsAndKept,
  leftover: SessionLeftover,
  standing: Standing,
  { servers }: LeftoverReadings,
  survey: Survey,
): void {
  const { kept, commands } = parts;
  const { session, processes, call } = leftover;
  const { id, workspace, graceMs, caps: limits } = session.record;
  const main = serverAmong(processes, servers) ?? processes[0];
  if (!main) return;
  const { stay, reason, name = knownName(main) } = standing;
  const command = commands.storedOf(main.pid) || main.name;
  const ownCaps =
    call === undefined
      ? { memory: limits.treeMemory, tasks: limits.treeTasks }
      : { memory: limits.callMemory, tasks: limits.callTasks };
  const caps = isLeftover(stay) ? ownCaps : null;
  const entry = kept.add(
    { name, workspace, session: id, command, process: main, stay, reason, graceMs, caps },
    processes,
  );
  const releases = processes.map((member) => ({ process: member }));
  release(parts, session, releases, survey);
  if (stay.kind !== 'spared') kept.confine(entry, processes);
  const told = isLeftover(stay)
    ? reason
    : `stays, since it ${stay.kind === 'spared' ? reason : `took the place of what was ${reason}`}`;
  session.report.staying.push({
    name: entry.record.name,
    pid: main.pid,
    ports: portsOf(processes, servers),
    reason: told,
  });
  const event = stay.kind === 'kept-for-workspace' ? 'kept' : stay.kind;
  kept.log(entry.record, { event, reason, message: `${command} (pid ${main.pid}) ${told}` });
}

function carryOut(
  parts: SessionsAndKept,
  reviewed: Reviewed<SessionLeftover>,
  readings: LeftoverReadings,
  survey: Survey,
): void {
  const { leftover, fate } = reviewed;
  const { processes, session } = leftover;
  const server = serverAmong(processes, readings.servers);
  if (fate.do === 'inherit') letStay(parts, leftover, fate.standing, readings, survey);
  else if (fate.do !== 'stop')
    letStay(parts, leftover, { stay: stayOf(reviewed, fate), reason: fate.reason }, readings, survey);
  else if (server) {
    const pids = processes.map(({ pid }) => pid);
    session.report.servers.push({ name: knownName(server), ports: portsOf(processes, readings.servers), pids });
  }
}

/** The members that have had no verdict yet. What a process starts after its own verdict follows that process. */
function unreviewedMembers({ record, reviewed }: Session, { judgement }: Survey): Member[] {
  const members = judgement.membersOf(record.id).filter((member) => member.process.pid !== record.starter?.pid);
  if (!reviewed) return members;
  const isNew = (member: Member): boolean => !reviewed.has(identityKey(member.process));
  const pids = new Set(members.map((member) => member.process.pid));
  // A hook can fork its worker and exit between the survey and the marking. No call's process gets a second chance.
  const orphans = members.filter(
    (member) => isNew(member) && member.call === undefined && !pids.has(member.process.ppid),
  );
  return orphans.length > 0 ? members.filter((member) => isNew(member) && member.call === undefined) : [];
}

/** Returns the trees that must be watched for longer. Nothing of those is settled, since a job may need its neighbours. */
function settleLeftovers(parts: SessionsAndKept, remains: readonly Remains[], survey: Survey): Set<string> {
  const { judgement } = survey;
  const { store, kept } = parts;
  const stopping = store.all.filter(({ record }) => record.state === 'stopping');
  const inside = new Set(
    stopping.flatMap(({ record }) => judgement.condemned(sessionOwner(record.id))).map((target) => target.process.pid),
  );
  const readings = takeReadings(kept, inside);
  const all = reviewLeftovers(readLeftovers(remains, readings), readings);
  const watched = new Set(
    all.filter((one) => isInDoubt(one, readings)).map(({ leftover }) => leftover.session.record.tree),
  );
  const settled = all.filter(({ leftover: { session } }) => session.reviewed || !watched.has(session.record.tree));
  trace('review leftovers', { leftovers: all.length, servers: readings.servers.size, settled: settled.length });
  for (const reviewed of settled) carryOut(parts, reviewed, readings, survey);
  return watched;
}

/**
 * Reviews what these ended sessions have left, before any of it is signalled, and lets go of what is to stay. The
 * sessions are reviewed together, since a nested one's process may be the client of its parent's.
 */
export function reviewEndedSessions(parts: SessionsAndKept, ended: readonly Session[], survey: Survey): void {
  const { clock } = parts.engine;
  const remains = ended.map((session): Remains => {
    const { since, tiedCalls } = watchOf(parts, session);
    if (!session.reviewed) sampleBackground(parts, session, survey);
    const endedAt = Math.round(clock.now() - (clock.elapsed() - since));
    return {
      session,
      members: unreviewedMembers(session, survey),
      endedAt,
      // A plugin's job is tied to its agent, although it is detached.
      isTied: ({ call, process: { argv } }): boolean =>
        (call !== undefined && tiedCalls.has(call)) || isPluginJob(argv),
      inherited: inheritances.get(session),
    };
  });
  const occupied = remains.filter(({ members }) => members.length > 0);
  // A fault must not leave the sessions waiting for ever.
  const settle = (): Set<string> => settleLeftovers(parts, occupied, survey);
  const watched = occupied.length > 0 ? containFault('reviewing leftovers', settle) : undefined;
  const nextLookAt = clock.elapsed() + SAMPLE_MS;
  for (const { session, members } of remains) {
    if (!session.reviewed && watched?.has(session.record.tree)) watchOf(parts, session).nextLookAt = nextLookAt;
    else {
      session.reviewed ??= new Set();
      for (const member of members) session.reviewed.add(identityKey(member.process));
    }
  }
}
