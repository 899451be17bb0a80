import { isAlive, sameProcess } from '../platform/processes.js';
import type { ProcessInfo } from '../platform/table.js';
import { startAgent } from './admission.js';
import { hasAgent } from './lifecycle.js';
import type { Registry } from './registry.js';
import { releaseAll } from './release.js';
import { factsOf, membersOf, type Session } from './session.js';

/** Cheap enough to ask several times a second. */
export function agentHasEnded({ record }: Session): boolean {
  return hasAgent(record.state) && !isAlive(record.agent);
}

/** Where the launched process only starts the real agent, makes that one the agent. */
function findRealAgent(registry: Registry, session: Session): void {
  const { record, profile } = session;
  if (record.state !== 'running' || record.starter || !profile.isRealAgent) return;
  const launched = registry.processes.get(record.agent.pid);
  const real = membersOf(session).find(({ call, process }) => call === 0 && profile.isRealAgent?.(process, launched));
  if (!real) return;
  record.starter = record.agent;
  record.agent = { pid: real.process.pid, start: real.process.start };
  const groups = registry.groupsOf(session);
  groups?.move(record.agent, groups.agent(record));
  registry.survey(false);
}

/** The processes that could be an agent which nobody has named, oldest first. What a call started is not one. */
function candidates(session: Session): ProcessInfo[] {
  return membersOf(session)
    .filter(({ call, process }) => call === 0 || sameProcess(process, session.calls.all.get(call)?.wrapper))
    .map(({ process }) => process)
    .sort((a, b) => a.start - b.start || a.pid - b.pid);
}

function concludeAgent(registry: Registry, session: Session): void {
  const { record, profile } = session;
  if (record.state === 'starting') {
    // The launcher was killed before it could name the agent, which is then the oldest of the session's processes.
    const [oldest] = candidates(session);
    if (oldest) startAgent(registry, session, oldest);
    else registry.apply(session, 'agent-ended', 'its agent never started');
  } else if (record.starter && isAlive(record.starter)) {
    // The starter may start the agent again, and otherwise is about to exit.
    record.agent = record.starter;
    record.starter = null;
  } else if (profile.handover?.expected(factsOf(session))) registry.apply(session, 'agent-moved');
  else registry.apply(session, 'agent-ended', 'its agent ended');
}

function awaitSuccessor(registry: Registry, session: Session, totalMemory: number): void {
  const { record, profile } = session;
  const successors = [...registry.sessions.values()].filter(
    (other) =>
      other.record.state === 'running' &&
      other.record.kind === record.kind &&
      profile.handover?.isSuccessor(factsOf(session), factsOf(other)),
  );
  const [successor] = successors;
  if (successor && successors.length === 1) {
    // A successor that started as one of this session's processes takes its place.
    if (successor.record.parent?.session === record.id) successor.record.parent = record.parent;
    registry.save(successor);
    record.parent = { session: successor.record.id, call: 0 };
    registry.apply(session, 'successor-found');
    const message = `session ${record.id} handed its processes to session ${successor.record.id}, and they end with that one`;
    registry.log({ event: 'handed-over', session: record.id, successor: successor.record.id, message });
  } else if (Date.now() - record.changedAt > (profile.handover?.waitMs ?? 0)) {
    releaseAll(registry, session, 'its agent moved on, and no session was seen to take it over', totalMemory);
    registry.apply(session, 'no-successor');
  }
}

/** Moves a session on according to a survey that began after `ended` was found. Only its agent's death ends it. */
export function advanceLife(registry: Registry, session: Session, ended: boolean, totalMemory: number): void {
  const { record } = session;
  const agent = record.agent;
  // A launcher that gave up on a slow answer never names its agent. One that is still there may run other things first.
  if (record.state === 'starting' && session.launcherGaveUp?.())
    startAgent(
      registry,
      session,
      candidates(session).find(({ ppid }) => ppid === agent.pid),
    );
  findRealAgent(registry, session);
  if (ended && sameProcess(agent, record.agent)) concludeAgent(registry, session);
  if (record.state === 'handing-over') awaitSuccessor(registry, session, totalMemory);
  const empty = (): boolean => membersOf(session).length === 0 && registry.children(session).length === 0;
  if (record.state === 'handed-over' && empty()) registry.apply(session, 'swept');
  // A crash can fall between a parent's record and its child's. A parent with no record at all condemns nothing.
  const parent = registry.sessions.get(record.parent?.session ?? '')?.record;
  if (parent?.state === 'stopping')
    registry.apply(session, 'stop', `it is nested in session ${parent.id}, which ended`);
}
