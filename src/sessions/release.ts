import { identityKey, lineage, processes, sameProcess } from '../platform/processes.js';
import type { ProcessInfo } from '../platform/table.js';
import { RELEASED } from '../platform/tag.js';
import { BerthError } from '../text/errors.js';
import { sight } from './describe.js';
import type { Registry } from './registry.js';
import { firstTime, membersOf, type Session } from './session.js';
import { matchSpare } from './spare.js';

/**
 * Takes a process out of its session for good. The mark goes on the process itself, so that it holds whatever
 * becomes of the ledger, and so that all it starts from now on is free too.
 */
function release(registry: Registry, session: Session, process: ProcessInfo, why: string | undefined): void {
  const { pid, start, name } = process;
  const { record } = session;
  const marked =
    process.tag?.session === RELEASED || (record.tagged && processes.setTag(process, { session: RELEASED, call: 0 }));
  const groups = registry.groupsOf(session);
  if (groups?.holds(process.cgroup)) groups.move(process, groups.kept(record));
  registry.table.forget(pid);
  const call = marked ? undefined : Number(process.env.BERTH_CALL) || 0;
  const entry = record.kept.find((kept) => sameProcess(kept, process));
  if (entry) entry.why ??= why;
  else if (why || !marked) record.kept.push({ pid, start, why, call });
  if (!why) return;
  const command = registry.describe(sight(pid)) || name;
  registry.log({
    event: 'spared',
    session: record.id,
    pid,
    command,
    reason: why,
    message: `spared ${command} (pid ${pid}): ${why}`,
  });
}

/** Makes a nested session the root of a tree of its own. */
function detach(registry: Registry, session: Session, totalMemory: number, tree: string = session.record.id): void {
  const { record } = session;
  if (tree === record.id) record.parent = null;
  record.tree = tree;
  const groups = registry.groupsOf(session);
  if (groups?.create(record, { memory: record.caps.treeMemory, tasks: record.caps.treeTasks }, totalMemory)) {
    // A group can't change its parent, so calls that are under way count only toward the new ceiling.
    for (const { process } of membersOf(session)) {
      if (process.cgroup?.includes('/work/tree-')) groups.move(process, groups.call(record, 0));
    }
  }
  registry.save(session);
  for (const child of registry.children(session)) detach(registry, child, totalMemory, tree);
}

/** A daemon that was spared along with the client that forked it is reported once it stands alone. */
function unreportedDaemon(registry: Registry, { record, rules }: Session, process: ProcessInfo): string | undefined {
  if (registry.verdicts.get(process.ppid)?.role === 'spared') return undefined;
  return record.kept.some((kept) => kept.why && sameProcess(kept, process))
    ? undefined
    : matchSpare(process, rules)?.label;
}

/** Acts on the last survey's new `spared` verdicts, and reports its suspects. */
export function settleSpared(registry: Registry, session: Session): void {
  const { record } = session;
  record.kept = record.kept.filter((kept) => sameProcess(registry.processes.get(kept.pid), kept));
  for (const kept of record.kept) {
    if (kept.call === undefined || kept.after !== undefined || session.calls.all.get(kept.call)?.wrapper) continue;
    kept.after = [...registry.processes.values()].reduce((latest, { start }) => Math.max(latest, start), 0);
  }
  for (const verdict of session.verdicts) {
    if (verdict.role === 'spared') {
      const why = verdict.why ?? unreportedDaemon(registry, session, verdict.process);
      if (why || !verdict.settled) release(registry, session, verdict.process, why);
    }
    if (verdict.role !== 'suspect' || registry.verdicts.get(verdict.process.ppid)?.role === 'suspect') continue;
    if (firstTime(session, identityKey(verdict.process)))
      reportSuspect(registry, record.id, verdict.process, verdict.why);
  }
}

export function reportSuspect(registry: Registry, session: string, { pid, name }: ProcessInfo, why: string): void {
  registry.log({
    event: 'spared',
    session,
    pid,
    command: name,
    reason: why,
    message: `left ${name} (pid ${pid}) alone: ${why}`,
  });
}

/** Releases everything that a session still has, when it is not sure that nobody wants it. */
export function releaseAll(registry: Registry, session: Session, why: string, totalMemory: number): void {
  const members = membersOf(session);
  const pids = new Set(members.map(({ process }) => process.pid));
  for (const { process } of members) release(registry, session, process, pids.has(process.ppid) ? undefined : why);
  for (const child of registry.children(session)) detach(registry, child, totalMemory);
}

/** The record of a process's session may be lost just now and come back, as it does after the state is deleted. */
function releaseUnrecorded(pid: number): string | null {
  const session = processes.tag(pid)?.session;
  if (!session || session === RELEASED) return null;
  for (const other of processes.pids().filter((candidate) => processes.tag(candidate)?.session === session)) {
    const line = lineage(other);
    if (line[0] && line.some((ancestor) => ancestor.pid === pid))
      processes.setTag(line[0], { session: RELEASED, call: 0 });
  }
  return session;
}

export interface Kept {
  pid: number;
  /** The session that it would have ended with. Null if there was none. */
  session: string | null;
}

/** `berth keep`: lets a process, its children and any agent among them outlive the session. */
export function keep(registry: Registry, pid: number, totalMemory: number, quietly: boolean = false): Kept {
  if (!processes.stat(pid))
    throw new BerthError('not-found', `there is no process ${pid}. Find its pid with \`berth ps\`.`);
  const owner = registry.ownerOf(pid);
  if (!owner) return { pid, session: releaseUnrecorded(pid) };
  const { session, verdict } = owner;
  const why = 'kept on request';
  if (verdict.role !== 'member') {
    const parent = session.record.parent?.session;
    if (!parent) {
      throw new BerthError(
        'agent',
        `process ${pid} is the agent of session ${session.record.id}, which ends only when it does. Give the pid of one of its processes.`,
      );
    }
    detach(registry, session, totalMemory);
    registry.log({
      event: 'spared',
      session: parent,
      pid,
      reason: why,
      message: `spared session ${session.record.id}: ${why}`,
    });
    return { pid, session: parent };
  }
  const below = (other: number): boolean => lineage(other).some((ancestor) => ancestor.pid === pid);
  for (const child of registry.children(session))
    if (below(child.record.agent.pid)) detach(registry, child, totalMemory);
  const children = quietly ? [] : membersOf(session).filter(({ process }) => process.pid !== pid && below(process.pid));
  release(registry, session, verdict.process, quietly ? undefined : why);
  for (const { process } of children) release(registry, session, process, undefined);
  registry.save(session);
  return { pid, session: session.record.id };
}
