import type { Kept } from '../../base/protocol/messages/sessions.js';
import { ON_REQUEST } from '../../daemons/kept/terms.js';
import type { Survey } from '../../engine/census.js';
import { parseStoredCall, readMark, setMark, storedCall } from '../../engine/marks.js';
import { isSessionOwner, KEPT, sessionOf } from '../../engine/owner.js';
import type { Verdict } from '../../engine/session-verdicts.js';
import type { ProcessInfo } from '../../engine/table.js';
import { lineage, listedPids, sameProcess } from '../../system/processes.js';
import type { ProcessSource } from '../../system/source.js';
import { findOwner } from '../lookup.js';
import type { SessionControl } from '../parts.js';
import type { Session } from '../session.js';
import type { Release } from './decide.js';

/**
 * Without tags, what a nested agent started outside any call may bear the marker of the session around it. That session
 * must know that the process is free, or it would claim the process once the nested one's record has gone.
 */
function tellMarkedSession({ store }: SessionControl, from: Session, { pid, start, env }: ProcessInfo): void {
  const named = store.get(env.BERTH_SESSION);
  if (!named || named === from || named.record.tagged) return;
  const entry = { pid, start, call: storedCall(parseStoredCall(env.BERTH_CALL)) };
  const { kept } = named.record;
  if (!kept.some((other) => sameProcess(other, entry))) store.update(named, { kept: [...kept, entry] });
}

/** Notes on a process's call that its command is one that keeps things. */
export function noteKeptFrom({ calls }: Session, verdict: Verdict | undefined): void {
  const call = verdict?.role === 'member' ? calls.all.get(verdict.call ?? 0) : undefined;
  if (call) call.hasKept = true;
}

/**
 * Takes processes out of their session for good. The mark goes on each process itself, so that it holds whatever
 * becomes of the ledger, and so that all it starts from now on is free too. A pass gives its own survey.
 */
export function release(
  parts: SessionControl,
  session: Session,
  releases: readonly Release[],
  { table, judgement }: Survey = parts.engine.census.latest,
): void {
  const { engine, store, containment, commands, log } = parts;
  const { record } = session;
  const kept = record.kept.map((entry) => ({ ...entry }));
  // A stop does not wait for a call to return, so from now on an orphan with this call's marker may be a freed one's child.
  const starts = record.state === 'stopping' ? [...table.values()].map(({ start }) => start) : [];
  const after = starts.length > 0 ? starts.reduce((latest, start) => Math.max(latest, start)) : undefined;
  for (const { process: freed, why } of releases) {
    const { pid, start, mark, env } = freed;
    const marked = (mark && !isSessionOwner(mark)) || (record.tagged && setMark(engine.source, freed, KEPT));
    // A broker that Berth has adopted stays in the group of its own.
    if (freed.group?.owner.kind !== 'broker') containment.place(record, freed, 'kept');
    engine.census.forget(pid);
    noteKeptFrom(session, judgement.verdicts.get(pid));
    if (!marked) tellMarkedSession(parts, session, freed);
    const entry = kept.find((other) => sameProcess(other, freed));
    if (entry) entry.why ??= why;
    else if (!marked) kept.push({ pid, start, why, call: storedCall(parseStoredCall(env.BERTH_CALL)), after });
    else if (why) kept.push({ pid, start, why });
  }
  store.update(session, { kept });
  for (const { process: freed, why } of releases.filter((one) => one.why)) {
    const { pid, name } = freed;
    const command = commands.storedOf(pid) || name;
    const message = `spared ${command} (pid ${pid}): ${why}`;
    log({ event: 'spared', session: record.id, pid, command, reason: why, message });
  }
}

export function reportSuspect({ log }: SessionControl, session: string, { pid, name }: ProcessInfo, why: string): void {
  const message = `left ${name} (pid ${pid}) alone: ${why}`;
  log({ event: 'spared', session, pid, command: name, reason: why, message });
}

/** Makes a nested session the root of a tree of its own. */
export function detach(
  parts: SessionControl,
  session: Session,
  survey: Survey = parts.engine.census.latest,
  tree: string = session.record.id,
): void {
  const { store, containment, engine } = parts;
  const { record } = session;
  store.update(session, tree === record.id ? { tree, parent: null } : { tree });
  const members = survey.judgement.membersOf(record.id).map((member) => member.process);
  containment.moveToTree(record, members);
  for (const { pid } of members) engine.census.forget(pid);
  for (const child of store.childrenOf(session)) detach(parts, child, survey, tree);
}

/** Only the topmost process of each family is reported. */
export function asFamilies(processes: readonly ProcessInfo[], why: string): Release[] {
  const pids = new Set(processes.map(({ pid }) => pid));
  return processes.map((one) => ({ process: one, why: pids.has(one.ppid) ? undefined : why }));
}

/** Releases everything that a session still has, when it is not sure that nobody wants it. */
export function releaseAll(parts: SessionControl, session: Session, why: string, survey: Survey): void {
  const members = survey.judgement.membersOf(session.record.id).map((member) => member.process);
  release(parts, session, asFamilies(members, why), survey);
  for (const child of parts.store.childrenOf(session)) detach(parts, child, survey);
}

/** The record of a process's session may be lost just now and come back, as it does after the state is deleted. */
export function releaseUnrecorded(source: ProcessSource, pid: number): string | null {
  const session = sessionOf(readMark(source, pid));
  if (!session) return null;
  for (const other of listedPids(source).filter((candidate) => sessionOf(readMark(source, candidate)) === session)) {
    const found = source.stat(other);
    if (found && lineage(other, source).some((one) => one.pid === pid)) setMark(source, found, KEPT);
  }
  return session;
}

/** Lets a nested session outlive its parent. It stays a session, and so gets no entry. `pid` is its process that was named. */
export function keepSession(parts: SessionControl, session: Session, pid: number): Kept {
  const { id, parent } = session.record;
  if (!parent) return { pid, session: null };
  detach(parts, session);
  const message = `spared session ${id}: ${ON_REQUEST}`;
  parts.log({ event: 'spared', session: parent.session, pid, reason: ON_REQUEST, message });
  return { pid, session: parent.session };
}

/** Frees the caller of `berth keep -- CMD`, and gives the session that it was part of. */
export function releaseCaller(parts: SessionControl, pid: number): string | null {
  const owner = findOwner(parts, pid);
  if (owner?.verdict.role !== 'member') return releaseUnrecorded(parts.engine.source, pid);
  release(parts, owner.session, [{ process: owner.verdict.process }]);
  return owner.session.record.id;
}
