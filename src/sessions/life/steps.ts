// Decides how a session's life goes on. Nothing here reads the machine or changes anything.
import type { StopCause } from '../../engine/causes/cause.js';
import type { Survey } from '../../engine/census.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { identityKey, identityOf, sameProcess } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { SessionFacts } from '../profile.js';
import type { Session } from '../session.js';
import { hasAgent, type LifeEvent } from './states.js';

export type LifeStep =
  | { do: 'apply'; event: LifeEvent; cause?: StopCause }
  /** The launcher could not name the agent, so it was worked out. */
  | { do: 'name-agent'; agent: Identity }
  /** The launched process only started this one, which is the real agent. */
  | { do: 'promote'; agent: ProcessInfo }
  /** The real agent has ended, and its starter may start it again. */
  | { do: 'return-to-starter'; starter: Identity }
  | { do: 'hand-over'; successor: Session }
  | { do: 'spare-all' };

/** What the pass has read. */
export interface Situation {
  survey: Survey;
  sessions: readonly Session[];
  /** The identity keys of agents and starters that had ended before the survey began. */
  ended: ReadonlySet<string>;
  /** The ids of sessions whose launcher has hung up without naming its agent. */
  abandoned: ReadonlySet<string>;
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

function stepWhileStarting(session: Session, { survey, ended, abandoned }: Situation): LifeStep | undefined {
  const { id, agent: launcher } = session.record;
  // A launcher that was killed, or gave up on a slow answer, never names its agent. A live one may run other things first.
  const launcherEnded = ended.has(identityKey(launcher));
  if (!launcherEnded && !abandoned.has(id)) return undefined;
  const agent = possibleAgents(session, survey).find(({ ppid }) => launcherEnded || ppid === launcher.pid);
  if (agent) return { do: 'name-agent', agent: identityOf(agent) };
  return launcherEnded ? { do: 'apply', event: 'agent-ended', cause: { kind: 'agent-never-started' } } : undefined;
}

function findRealAgent({ record, profile }: Session, { table, judgement }: Survey): ProcessInfo | undefined {
  if (record.starter || !profile.isRealAgent) return undefined;
  const launched = table.get(record.agent.pid);
  const members = judgement.membersOf(record.id).filter(({ call }) => call === undefined);
  // A process that this very pass has named the agent is still a member in the survey.
  const others = members.map((member) => member.process).filter((member) => member !== launched);
  return others.find((member) => profile.isRealAgent?.(member, launched));
}

function stepWhileRunning(session: Session, { survey, ended }: Situation): LifeStep | undefined {
  const { record, profile } = session;
  const real = findRealAgent(session, survey);
  if (real) return { do: 'promote', agent: real };
  if (!ended.has(identityKey(record.agent))) return undefined;
  if (record.starter && !ended.has(identityKey(record.starter)))
    return { do: 'return-to-starter', starter: record.starter };
  if (profile.handover?.expected(factsOf(session, survey))) return { do: 'apply', event: 'agent-moved' };
  return { do: 'apply', event: 'agent-ended', cause: { kind: 'agent-ended' } };
}

function stepWhileHandingOver(session: Session, { survey, sessions }: Situation): LifeStep | undefined {
  const { record, profile } = session;
  const [successor, rival] = sessions.filter(
    (other) =>
      other.record.state === 'running' &&
      other.record.kind === record.kind &&
      profile.handover?.isSuccessor(factsOf(session, survey), factsOf(other, survey)),
  );
  if (successor && !rival) return { do: 'hand-over', successor };
  return survey.at - record.changedAt > (profile.handover?.waitMs ?? 0) ? { do: 'spare-all' } : undefined;
}

function stepOnceHandedOver({ record }: Session, { survey, sessions }: Situation): LifeStep | undefined {
  const hasChild = sessions.some((other) => other.record.parent?.session === record.id);
  return hasChild || survey.judgement.membersOf(record.id).length > 0 ? undefined : { do: 'apply', event: 'swept' };
}

/** A crash can fall between a parent's record and its child's. A parent with no record at all condemns nothing. */
function stepWithParent({ record }: Session, { sessions }: Situation): LifeStep | undefined {
  const parent = record.parent && sessions.find((other) => other.record.id === record.parent?.session)?.record;
  if (parent?.state !== 'stopping') return undefined;
  return { do: 'apply', event: 'stop', cause: { kind: 'parent-ended', parent: parent.id } };
}

/** The next thing that must happen to a session, if any. Only its agent's death, or its parent's end, ends it. */
export function nextLifeStep(session: Session, situation: Situation): LifeStep | undefined {
  switch (session.record.state) {
    case 'starting':
      return stepWhileStarting(session, situation) ?? stepWithParent(session, situation);
    case 'running':
      return stepWhileRunning(session, situation) ?? stepWithParent(session, situation);
    case 'handing-over':
      return stepWhileHandingOver(session, situation) ?? stepWithParent(session, situation);
    case 'handed-over':
      return stepOnceHandedOver(session, situation) ?? stepWithParent(session, situation);
    case 'stopping':
    case 'ended':
      return undefined;
  }
}

/** The processes whose end moves the session on. */
export function vitalProcesses({ record }: Session): Identity[] {
  if (!hasAgent(record.state)) return [];
  return record.starter && !sameProcess(record.starter, record.agent) ? [record.agent, record.starter] : [record.agent];
}
