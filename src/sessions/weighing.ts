import { trace } from '../log/trace.js';
import type { Survey } from '../ownership/census.js';
import { inseparableSets, type Presence, portsOf, serverAmong } from '../ownership/evidence.js';
import { knownName } from '../ownership/names.js';
import type { Member } from '../ownership/session-verdicts.js';
import type { ProcessInfo } from '../ownership/table.js';
import { identityKey } from '../platform/processes.js';
import type { Serving, Stream } from '../platform/types.js';
import { findReprieves, type Leftover, type Reprieve } from './leftovers.js';
import { hasAgent } from './lifecycle.js';
import type { SessionParts } from './parts.js';
import { release } from './release.js';
import type { Session } from './session.js';
import type { SessionStore } from './store.js';

/** A process that says nothing of its origin may be a hook's if it started this shortly before the end. */
const JUST_STARTED_MS = 10_000;
/** A process can clear its variables, so a few of its relatives are read too. */
const MOST_READ = 4;

/** The members of an ended session that are to be weighed. */
interface Remains {
  session: Session;
  members: readonly Member[];
}

/** The sessions that can still want something. */
export function presences(store: SessionStore): Presence[] {
  return store.all
    .filter(({ record }) => hasAgent(record.state) || record.state === 'handing-over')
    .map(({ record }) => record);
}

function readOrigin(
  { engine }: SessionParts,
  { record, profile }: Session,
  set: readonly ProcessInfo[],
  ageMs: number,
  streams: readonly Stream[],
): Leftover['origin'] {
  if (!profile.originOf) return undefined;
  const environments = set.slice(0, MOST_READ).map(({ pid }) => engine.source.environment(pid));
  const readable = environments.filter((env) => Object.keys(env).length > 0);
  // macOS hides the variables of its own programs, /bin/sh among them.
  if (readable.length === 0) return ageMs < JUST_STARTED_MS && !set[0]?.mark ? 'hook' : undefined;
  const facts = {
    agentPid: record.agent.pid,
    justStarted: ageMs < JUST_STARTED_MS,
    hasInput: streams.some(({ fd }) => fd === 0),
  };
  return readable.map((env) => profile.originOf?.(env, facts)).find((origin) => origin !== undefined);
}

/** The streams of all are read together, because a reading takes in every socket of the machine. */
function readLeftovers(parts: SessionParts, remains: readonly Remains[], { at }: Survey): Leftover[] {
  const { source } = parts.engine;
  const pids = remains.flatMap(({ members }) => members.map((member) => member.process.pid));
  const streams = source.streams?.(pids) ?? new Map<number, Stream[]>();
  return remains.flatMap(({ session, members }) => {
    const processes = members.map((member) => member.process);
    const inCalls = new Set(members.filter(({ call }) => call !== undefined).map((member) => member.process));
    return inseparableSets(processes, streams).flatMap((set) => {
      const [first] = set;
      if (!first) return [];
      const ageMs = at - source.startedAt(first.start);
      const origin = inCalls.has(first) ? 'call' : readOrigin(parts, session, set, ageMs, streams.get(first.pid) ?? []);
      return [{ session, processes: set, origin, ageMs }];
    });
  });
}

/** Moves a leftover from its session to the kept. Its new record comes first, so that a crash loses nothing. */
function grantReprieve(
  parts: SessionParts,
  { leftover, stay, reason }: Reprieve,
  servers: ReadonlyMap<number, Serving>,
): void {
  const { kept, commands } = parts;
  const { session, processes, origin } = leftover;
  const { id, workspace, graceMs, caps } = session.record;
  const main = serverAmong(processes, servers) ?? processes[0];
  if (!main) return;
  const command = commands.storedOf(main.pid) || main.name;
  const limits =
    origin === 'call'
      ? { memory: caps.callMemory, tasks: caps.callTasks }
      : { memory: caps.treeMemory, tasks: caps.treeTasks };
  const name = knownName(main);
  const entry = kept.add(
    { name, workspace, session: id, command, process: main, stay, reason, graceMs, caps: limits },
    processes,
  );
  release(
    parts,
    session,
    processes.map((member) => ({ process: member, why: undefined })),
  );
  kept.confine(entry, processes);
  session.report.staying.push({ name: entry.record.name, pid: main.pid, ports: portsOf(processes, servers), reason });
  kept.log(entry.record, { event: stay.kind, reason, message: `${command} (pid ${main.pid}) ${reason}` });
}

/** The members that have had no verdict yet. What a process starts after its own verdict follows that process. */
function unweighedMembers({ record, weighed }: Session, { judgement }: Survey): Member[] {
  const members = judgement.membersOf(record.id).filter((member) => member.process.pid !== record.starter?.pid);
  if (!weighed) return members;
  const isNew = (member: Member): boolean => !weighed.has(identityKey(member.process));
  const pids = new Set(members.map((member) => member.process.pid));
  // A hook can fork its worker and exit between the survey and the marking. No call's process gets a second chance.
  const orphans = members.filter(
    (member) => isNew(member) && member.call === undefined && !pids.has(member.process.ppid),
  );
  return orphans.length > 0 ? members.filter((member) => isNew(member) && member.call === undefined) : [];
}

/**
 * Weighs what these ended sessions have left, before any of it is signalled, and lets go of what somebody still wants.
 * The sessions are weighed together, since a nested one's process may be the client of its parent's.
 */
export function weighLeftovers(parts: SessionParts, ended: readonly Session[], survey: Survey): void {
  const { engine, store } = parts;
  const remains = ended.flatMap((session): Remains[] => {
    const members = session.record.onRequest ? [] : unweighedMembers(session, survey);
    session.weighed ??= new Set();
    for (const member of members) session.weighed.add(identityKey(member.process));
    return members.length > 0 ? [{ session, members }] : [];
  });
  if (remains.length === 0) return;
  const stopping = store.all.filter(({ record }) => record.state === 'stopping');
  const leaving = new Set(
    stopping
      .flatMap(({ record }) => survey.judgement.condemned({ kind: 'session', session: record.id }))
      .map((target) => target.process.pid),
  );
  const servers = engine.source.servers?.([...leaving]) ?? new Map<number, Serving>();
  // What a call left can be wanted only as a server, or together with one.
  const areAllFromCalls = remains.every(({ members }) => members.every(({ call }) => call !== undefined));
  const leftovers = servers.size === 0 && areAllFromCalls ? [] : readLeftovers(parts, remains, survey);
  const reprieves = findReprieves(leftovers, { servers, sessions: presences(store), leaving, now: survey.at });
  trace('weigh leftovers', { leftovers: leftovers.length, servers: servers.size, staying: reprieves.length });
  for (const reprieve of reprieves) grantReprieve(parts, reprieve, servers);
  for (const leftover of leftovers.filter((one) => !reprieves.some((reprieve) => reprieve.leftover === one))) {
    const server = serverAmong(leftover.processes, servers);
    if (!server) continue;
    const pids = leftover.processes.map(({ pid }) => pid);
    leftover.session.report.servers.push({
      name: knownName(server),
      ports: portsOf(leftover.processes, servers),
      pids,
    });
  }
  if (reprieves.length > 0) engine.census.rejudge();
}
