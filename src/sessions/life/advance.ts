// Moves a session along its table of states. Only its agent's death, or its parent's end, ends it.
import type { Survey } from '../../engine/census.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { identityKey, identityOf } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { SessionControl } from '../parts.js';
import type { SessionFacts } from '../profile.js';
import type { Session } from '../session.js';
import { releaseAll } from '../sparing/release.js';
import type { State } from './states.js';

/** More steps than any one pass can need, so that a mistake in the rules can't spin the supervisor. */
const MOST_STEPS = 6;

/** What the pass has read. */
export interface Situation {
  survey: Survey;
  /** The identity keys of agents and starters that had ended before the survey began. */
  ended: ReadonlySet<string>;
  /** The ids of sessions whose launcher has hung up without naming its agent. */
  abandoned: ReadonlySet<string>;
}

/** Names the agent of a session that `berth run` opened. */
export function startAgent({ store }: SessionControl, session: Session, agent: Identity | undefined): void {
  if (!agent) return;
  session.isLaunching = false;
  store.apply(session, 'started', undefined, { agent: identityOf(agent) });
}

/** Names the agent from the note of a launcher that died before its report arrived. A guess could pick a leftover. */
export function startNotedAgent(parts: SessionControl, session: Session, ended: Situation['ended']): void {
  const { id, state, agent: launcher } = session.record;
  if (state !== 'starting' || !ended.has(identityKey(launcher))) return;
  startAgent(parts, session, parts.store.ledger.notedAgent(id));
}

function factsOf({ record, calls }: Session, { judgement }: Survey): SessionFacts {
  const { id, notes, cwd, startedAt } = record;
  const processes = judgement.verdictsOf(id).map((verdict) => verdict.process);
  return { notes, cwd, startedAt, runningCalls: calls.running.length, processes };
}

/** The processes that could be an agent which nobody has named, oldest first. What a call started is not one. */
function possibleAgents({ record }: Session, { judgement }: Survey): ProcessInfo[] {
  const members = judgement.membersOf(record.id).filter(({ call, relays }) => call === undefined || relays);
  return members.map((member) => member.process).sort(oldestFirst);
}

function stepWhileStarting(parts: SessionControl, session: Session, { survey, ended, abandoned }: Situation): void {
  const { id, agent: launcher } = session.record;
  // A launcher that was killed, or gave up on a slow answer, never names its agent. A live one may run other things first.
  const launcherEnded = ended.has(identityKey(launcher));
  if (!launcherEnded && !abandoned.has(id)) return;
  const agent = possibleAgents(session, survey).find(({ ppid }) => launcherEnded || ppid === launcher.pid);
  if (agent) startAgent(parts, session, agent);
  else if (launcherEnded) parts.store.apply(session, 'agent-ended', { kind: 'agent-never-started' });
}

/** The real agent, where the launched process has only started that. */
function findRealAgent({ record, profile }: Session, { table, judgement }: Survey): ProcessInfo | undefined {
  if (record.starter || !profile.isRealAgent) return undefined;
  const launched = table.get(record.agent.pid);
  const members = judgement.membersOf(record.id).filter(({ call }) => call === undefined);
  // A process that this very pass has named the agent is still a member in the survey.
  const others = members.map((member) => member.process).filter((member) => member !== launched);
  return others.find((member) => profile.isRealAgent?.(member, launched));
}

function stepWhileRunning(
  { store, containment }: SessionControl,
  session: Session,
  { survey, ended }: Situation,
): void {
  const { record, profile } = session;
  const real = findRealAgent(session, survey);
  if (real) {
    store.update(session, { starter: record.agent, agent: identityOf(real) });
    containment.place(record, real, 'agent');
    return;
  }
  if (!ended.has(identityKey(record.agent))) return;
  const { starter } = record;
  // A starter that lives may start the real agent again.
  if (starter && !ended.has(identityKey(starter))) store.update(session, { agent: starter, starter: null });
  else if (profile.handover?.expected(factsOf(session, survey))) store.apply(session, 'agent-moved');
  else store.apply(session, 'agent-ended', { kind: 'agent-ended' });
}

function handOver({ store, log }: SessionControl, session: Session, successor: Session): void {
  const { id, parent } = session.record;
  const heir = successor.record.id;
  // A successor that started as one of this session's processes takes its place.
  if (successor.record.parent?.session === id) store.update(successor, { parent });
  store.apply(session, 'successor-found', undefined, { parent: { session: heir, call: 0 } });
  const message = `session ${id} handed its processes to session ${heir}, and they end with that one`;
  log({ event: 'handed-over', session: id, successor: heir, message });
}

function stepWhileHandingOver(parts: SessionControl, session: Session, { survey }: Situation): void {
  const { record, profile } = session;
  const [successor, rival] = parts.store.all.filter(
    (other) =>
      other.record.state === 'running' &&
      other.record.kind === record.kind &&
      profile.handover?.isSuccessor(factsOf(session, survey), factsOf(other, survey)),
  );
  if (successor && !rival) handOver(parts, session, successor);
  else if (survey.at - record.changedAt > (profile.handover?.waitMs ?? 0)) {
    releaseAll(parts, session, 'its agent moved on, and no session was seen to take it over', survey);
    parts.store.apply(session, 'no-successor');
  }
}

function stepOnceHandedOver({ store }: SessionControl, session: Session, { survey }: Situation): void {
  const isEmpty = store.childrenOf(session).length === 0 && survey.judgement.membersOf(session.record.id).length === 0;
  if (isEmpty) store.apply(session, 'swept');
}

const STEPS: Partial<Record<State, typeof stepWhileStarting>> = {
  starting: stepWhileStarting,
  running: stepWhileRunning,
  'handing-over': stepWhileHandingOver,
  'handed-over': stepOnceHandedOver,
};

/** Moves a session on as far as this pass's reading allows. */
export function advanceLife(parts: SessionControl, session: Session, situation: Situation): void {
  const { store, engine } = parts;
  const { record } = session;
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const { state, agent } = record;
    STEPS[state]?.(parts, session, situation);
    // Another process is the agent now, and no cap may take it for an MCP server.
    if (record.agent !== agent) engine.census.forget(record.agent.pid);
    else if (record.state === state) break;
  }
  // A crash can fall between a parent's record and its child's. A parent with no record at all condemns nothing.
  const parent = store.parentOf(session)?.record;
  if (parent?.state === 'stopping') store.apply(session, 'stop', { kind: 'parent-ended', parent: parent.id });
}
