import { trace } from '../../base/log/trace.js';
import { readMark, setMark, storedCall } from '../../engine/marks.js';
import { callOf, isSessionOwner, ownerKey, sessionOf, sessionOwner } from '../../engine/owner.js';
import { childrenIn, oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { isOwnHelper } from '../../system/anchor.js';
import { identify, identityOf, lineage, sameProcess } from '../../system/processes.js';
import { newSessionId } from '../../system/tag.js';
import type { Identity } from '../../system/types.js';
import { startAgent } from '../life/advance.js';
import { findOwner } from '../lookup.js';
import type { SessionControl } from '../parts.js';
import type { SessionRecord } from '../record.js';
import type { Session } from '../session.js';
import { enclosing, findNesting, isFalseStart, type Nesting } from './nesting.js';
import { type Applicant, newRecord } from './new-record.js';
import { findShellJobs } from './shell-jobs.js';

function parentLink(
  { engine, store }: SessionControl,
  pid: number,
  id: string,
  nesting?: Nesting,
): SessionRecord['parent'] {
  if (nesting) return { session: nesting.parent.record.id, call: storedCall(nesting.call) };
  // A tag names the parent even while that one's record is missing, and the link takes effect if the record comes back.
  // A launcher that joins late has tagged itself.
  const mark = readMark(engine.source, pid);
  if (!isSessionOwner(mark) || mark.session === id || store.has(mark.session)) return null;
  return { session: mark.session, call: storedCall(callOf(mark)) };
}

function recordFor(parts: SessionControl, applicant: Applicant, nesting: Nesting | undefined): SessionRecord {
  const { engine, store, commands } = parts;
  const id = applicant.id && !store.has(applicant.id) ? applicant.id : newSessionId();
  return newRecord(applicant, {
    id,
    realm: store.ledger.realm,
    now: engine.clock.now(),
    above: nesting?.parent.record,
    parent: parentLink(parts, applicant.process.pid, id, nesting),
    command: commands.stored(applicant.commandLine),
    // This is a guess from the supervisor's own tag, until the session's has been set.
    tagged: !!engine.source.tag(process.pid),
  });
}

/** What an agent started before it registered, such as its MCP servers, leaving out what was released. */
function earlierChildren({ engine }: SessionControl, agent: Identity, since: number, nesting?: Nesting): ProcessInfo[] {
  const { table, judgement } = engine.census.survey();
  const inherited = readMark(engine.source, agent.pid);
  const isAgents = ({ pid, mark }: ProcessInfo): boolean => {
    const verdict = judgement.verdicts.get(pid);
    if (pid === process.pid || verdict?.role === 'agent' || verdict?.role === 'launcher') return false;
    // A child of an agent that was started from a spared tmux carries that same released mark.
    if (mark && !isSessionOwner(mark)) return !!inherited && ownerKey(mark) === ownerKey(inherited);
    const sharesMark = mark ? mark.session === sessionOf(inherited) : !inherited;
    return sharesMark || verdict?.session === nesting?.parent.record.id;
  };
  const children = new Set(childrenIn(table, agent));
  const family = new Map<number, ProcessInfo>();
  for (const one of [...table.values()].sort(oldestFirst)) {
    const descends = children.has(one) || family.has(one.ppid);
    if (descends && one.start >= since && !isOwnHelper(one.argv) && isAgents(one)) family.set(one.pid, one);
  }
  return [...family.values()];
}

/** Takes out of an agent's family, which is oldest first, what its shell started before it became the agent. */
function withoutShellJobs(
  { engine, store }: SessionControl,
  session: Session,
  family: ProcessInfo[],
  caller?: number,
): ProcessInfo[] {
  const { id, agent } = session.record;
  const jobs = new Set(findShellJobs(engine.source, engine.census.latest.table, agent, id).map(({ pid }) => pid));
  // The hook or the call that asks for the session is the agent's, however its streams are connected.
  for (const { pid } of caller === undefined ? [] : lineage(caller, engine.source)) jobs.delete(pid);
  for (const { pid, ppid } of family) if (jobs.has(ppid)) jobs.add(pid);
  // The record must name them, or they would be the session's by ancestry. An outer session's tag outweighs that.
  const unmarked = family.filter(({ pid, mark }) => jobs.has(pid) && !store.has(sessionOf(mark) ?? ''));
  if (unmarked.length > 0) store.update(session, { kept: unmarked.map(identityOf) });
  return family.filter(({ pid }) => !jobs.has(pid));
}

/** The processes besides the applicant that are running already, and so can't inherit its marks. */
function runningMembers(parts: SessionControl, session: Session, applicant: Applicant, nesting?: Nesting): Identity[] {
  const { process: first, role, started } = applicant;
  if (role === 'agent')
    return withoutShellJobs(parts, session, earlierChildren(parts, first, first.start, nesting), applicant.caller).map(
      identityOf,
    );
  const agent = started && parts.engine.source.stat(started.pid);
  if (!started || !sameProcess(agent, started) || agent?.ppid !== first.pid) return [];
  return [started, ...earlierChildren(parts, started, first.start, nesting).map(identityOf)];
}

function markFirstProcesses(
  parts: SessionControl,
  session: Session,
  first: Identity,
  others: readonly Identity[],
): void {
  const { engine, store, containment } = parts;
  const [marked] = [first, ...others].map((one) => {
    engine.census.forget(one.pid);
    return setMark(engine.source, one, sessionOwner(session.record.id));
  });
  const tagged = !!marked || containment.marksProcesses(session.record);
  store.update(session, {
    tagged,
    known: tagged ? [] : others.map((one) => ({ ...one, call: storedCall(undefined) })),
  });
}

/** Registers a session and marks its first processes, so that all they start is marked too. */
export async function admit(
  parts: SessionControl,
  applicant: Applicant,
): Promise<{ session: Session; notices: string[] }> {
  const { engine, store, containment } = parts;
  const { process: first, flags, ownCgroups } = applicant;
  const nesting = (applicant.isRefused ? enclosing : findNesting)(parts, first.pid);
  const parent = nesting?.parent.record;
  const falseStarts = store.all.filter((other) => isFalseStart(other, first.pid));
  // The record comes before the tag, which replaces the only mark that ties the process to its parent session.
  const session = store.add(recordFor(parts, applicant, nesting));
  const { record } = session;
  session.shownCommand = parts.commands.shown(applicant.commandLine);
  session.isLaunching = applicant.role === 'launcher';
  session.isTrial = 'BERTH_TRIAL_COMMAND' in applicant.commandLine.env;
  const others = runningMembers(parts, session, applicant, nesting);
  markFirstProcesses(parts, session, first, others);

  const notices: string[] = [];
  const enclosed = await containment.enclose(record, [first, ...others], { parent, ownCgroups });
  for (const { pid } of [first, ...others]) engine.census.forget(pid);
  if (enclosed === 'failed') {
    notices.push('this session could not join a cgroup, so its caps are enforced by polling. Run `berth doctor`.');
  }
  if (parent && (flags.treeMemory ?? flags.treeTasks)) {
    notices.push(
      "a nested session shares its tree's ceiling, so --tree-memory and --tree-tasks are ignored. Give them to the root session.",
    );
  }
  if (!store.update(session, { grouped: enclosed === 'grouped' })) {
    notices.push(`nothing can be written in ${parts.state}, so the caps per call are off. Free some disk space.`);
  }
  if (parent?.state === 'stopping' || parent?.state === 'ended') {
    store.apply(session, 'stop', { kind: 'parent-had-ended', parent: parent.id });
  }
  for (const other of falseStarts) store.apply(other, 'agent-ended', { kind: 'agent-never-started' });
  const { id, tagged, grouped } = record;
  trace('admit a session', {
    session: id,
    role: applicant.role,
    parent: parent?.id,
    tagged,
    grouped,
    running: others.length,
  });
  engine.wake();
  return { session, notices };
}

/**
 * For a launcher that gave up waiting while its session was being opened. Its agent may have started before the launcher
 * had its mark and its group, and then has neither.
 */
export async function admitStarted(
  parts: SessionControl,
  session: Session,
  agent: Identity,
  ownCgroups: boolean,
): Promise<void> {
  const { engine, store, containment } = parts;
  const { record } = session;
  const started = engine.census.survey({ fresh: [sessionOwner(record.id)] }).table.get(agent.pid);
  if (!record.launcher || !started || !sameProcess(started, agent) || started.ppid !== record.launcher.pid) return;
  const parent = store.parentOf(session);
  const family = [started, ...earlierChildren(parts, agent, record.since, parent && { parent, call: undefined })];
  for (const one of family.filter(({ mark }) => sessionOf(mark) !== record.id))
    setMark(engine.source, one, sessionOwner(record.id));
  const outside = family.filter(({ group }) => sessionOf(group?.owner) !== record.id);
  const options = { parent: parent?.record, ownCgroups };
  if (outside.length > 0) await containment.enclose(record, outside, options);
  for (const { pid } of family) engine.census.forget(pid);
}

/** The session that a running agent already has, whoever registered it. */
export function sessionOfAgent(parts: SessionControl, pid: number): Session | undefined {
  // Most hooks come from an agent that is on record, and that spares a look at the machine.
  const agent = identify(pid, parts.engine.source);
  const named = parts.store.all.find(({ record }) => record.state === 'running' && sameProcess(record.agent, agent));
  if (named) return named;
  const owner = findOwner(parts, pid);
  if (!owner) return undefined;
  const { session, verdict } = owner;
  const { record, profile } = session;
  if (verdict.role === 'agent' || record.starter?.pid === pid) return session;
  if (verdict.role !== 'member' || verdict.call !== undefined) return undefined;
  // The agent's first hook can overtake its launcher's report.
  if (record.state === 'starting' && verdict.process.ppid === record.launcher?.pid) {
    startAgent(parts, session, identify(pid, parts.engine.source));
    return session;
  }
  const launched = parts.engine.census.latest.table.get(
    record.state === 'starting' ? verdict.process.ppid : record.agent.pid,
  );
  return !record.starter && profile.isRealAgent?.(verdict.process, launched) ? session : undefined;
}
