// Works out what a word given to `berth keep` or `berth stop` stands for.

import { resolveName, type Scope } from '../../base/text/names.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { inseparableSets } from '../../engine/evidence.js';
import { knownName } from '../../engine/names.js';
import type { Member } from '../../engine/session-verdicts.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { BerthError } from '../../system/errors.js';
import { stopHint } from '../../system/host.js';
import { listedPids } from '../../system/processes.js';
import { known, UNKNOWN } from '../../system/reading.js';
import { listeningPorts } from '../../system/sockets.js';
import type { Identity } from '../../system/types.js';
import type { SessionsAndKept } from '../parts.js';
import { callId, type Session } from '../session.js';

/** Some of a live session's processes, oldest first. */
export interface SessionProcesses {
  kind: 'members';
  session: Session;
  call: number | undefined;
  processes: ProcessInfo[];
}

export type NamedProcesses = SessionProcesses | { kind: 'entry'; entry: KeptEntry };

/** Runs passes until the entries are those that have a process. One that has just ended takes two to be forgotten. */
export function refreshKept({ engine, kept }: SessionsAndKept): void {
  engine.passNow();
  if (kept.all.some(({ family }) => family.length === 0)) engine.passNow();
}

/** A call's wrapper and an agent's starter only pass on an exit status, so nobody means them. */
export function workersOf({ engine }: SessionsAndKept, { record }: Session): Member[] {
  return engine.census.latest.judgement.membersOf(record.id).filter(({ relays }) => !relays);
}

/** An entry answers to its name, to its pid, and to the id of the call that it was kept by. */
export function findEntry({ kept }: SessionsAndKept, word: string, scope: Scope): KeptEntry | undefined {
  const candidates = kept.all.map((entry) => {
    const { name, workspace, call, process } = entry.record;
    return { kind: 'kept', name, workspace, id: call, pid: process.pid, entry } as const;
  });
  return resolveName(word, candidates, scope)?.entry;
}

/** The entry that a process is part of. What runs under a spared daemon, as an app does under pm2, is the user's own job. */
export function entryOf({ kept }: SessionsAndKept, member: Identity): KeptEntry | undefined {
  const entry = kept.holding(member);
  return entry?.record.stay.kind === 'spared' && entry.record.process.pid !== member.pid ? undefined : entry;
}

export function findCall(parts: SessionsAndKept, word: string, scope: Scope): SessionProcesses | undefined {
  const candidates = parts.store.all.flatMap((session) => {
    const { workspace } = session.record;
    return [...session.calls.all.keys()].map(
      (call) => ({ kind: 'call', id: callId(session, call), workspace, session, call }) as const,
    );
  });
  const { session, call } = resolveName(word, candidates, scope) ?? {};
  const members = session ? workersOf(parts, session).filter((member) => member.call === call) : [];
  const processes = members.map((member) => member.process).sort(oldestFirst);
  return session && processes.length > 0 ? { kind: 'members', session, call, processes } : undefined;
}

function targetAround(parts: SessionsAndKept, pid: number): NamedProcesses | undefined {
  const { engine, store } = parts;
  const { table, judgement } = engine.census.latest;
  const verdict = judgement.verdicts.get(pid);
  const session = store.get(verdict?.session);
  if (session && verdict?.role === 'member') {
    const { call } = verdict;
    const members = workersOf(parts, session).flatMap((member) => (member.call === call ? member.process : []));
    const streams = known(engine.source.streams?.(members.map((member) => member.pid))) ?? new Map();
    const processes = inseparableSets(members, streams).find((set) => set.some((member) => member.pid === pid));
    return processes && { kind: 'members', session, call, processes };
  }
  const listener = table.get(pid);
  const entry = listener && verdict?.role !== 'agent' ? entryOf(parts, listener) : undefined;
  return entry && { kind: 'entry', entry };
}

function describeStranger({ engine }: SessionsAndKept, pid: number): string {
  const { source, census } = engine;
  const verdict = census.latest.judgement.verdicts.get(pid);
  if (verdict?.role === 'agent') {
    return `the agent of session ${verdict.session}. To end it, run \`berth stop ${verdict.session}\``;
  }
  const name = knownName({ name: source.stat(pid)?.name ?? '', argv: source.argv(pid) });
  return `${name} (pid ${pid}), which is not Berth's to stop or keep. To end it, run \`${stopHint(pid)}\``;
}

/** The server of Berth's that listens on this port, with what started it and all that it runs. */
export function serverOn(parts: SessionsAndKept, port: number): NamedProcesses | undefined {
  const found = known(listeningPorts(listedPids(parts.engine.source), port));
  return [...(found?.byPid.keys() ?? [])].flatMap((pid) => targetAround(parts, pid) ?? [])[0];
}

/** The same for `:PORT`, with an error that says why there is none. */
export function findServer(parts: SessionsAndKept, word: string): NamedProcesses {
  const port = Number(/^:(\d{1,5})$/.exec(word)?.[1]);
  if (!(port >= 1 && port <= 65_535)) throw new BerthError('usage', `${word} is no port. Give one from :1 to :65535.`);
  const server = serverOn(parts, port);
  if (server) return server;
  const found = listeningPorts(listedPids(parts.engine.source), port);
  if (found === UNKNOWN) throw new BerthError('unavailable', 'the system did not say who listens. Run `berth doctor`.');
  const { all, byPid } = found;
  if (!all.has(port)) {
    throw new BerthError('not-found', `nothing listens on TCP port ${port}. See the ports with \`berth ps\`.`);
  }
  const [pid] = byPid.keys();
  const holder = pid === undefined ? 'a process of another user or container' : describeStranger(parts, pid);
  throw new BerthError('refused', `port ${port} belongs to ${holder}. \`berth ps --port ${port}\` says more.`);
}
