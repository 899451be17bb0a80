import { containFault } from '../base/log/faults.js';
import type { Survey } from '../engine/census.js';
import type { SessionClaim } from '../engine/claims.js';
import type { StopAction } from '../engine/enforcer.js';
import type { Decision, Participant, PollRequest } from '../engine/engine.js';
import { type Owner, sessionOf, sessionOwner } from '../engine/owner.js';
import { identityKey, isAlive, sameProcess } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { followUpCalls } from './calls/upkeep.js';
import { isReviewDue, reviewEndedSessions, sampleBackground } from './leftovers/review.js';
import { advanceLife, startNotedAgent } from './life/advance.js';
import { followUpAgentChildren, sampleActivity } from './life/agent-upkeep.js';
import { AgentWatch } from './life/agent-watch.js';
import { hasAgent } from './life/states.js';
import type { SessionsAndKept } from './parts.js';
import { firstTime, type Session } from './session.js';
import { findAttachments } from './sparing/attachments.js';
import { dueReleases, stillKept, topSuspects, unmarkedMembers } from './sparing/decide.js';
import { release, reportSuspect } from './sparing/release.js';
import { causeOfEnd, sessionTarget } from './stops.js';

/** The processes whose end moves the session on. */
function vitalProcesses({ record: { state, agent, starter } }: Session): Identity[] {
  return hasAgent(state) ? [agent, ...(starter ? [starter] : [])] : [];
}

function claimOf({ record, rules, calls }: Session): SessionClaim {
  const { id, agent, launcher, starter, since, tagged, gates: multiplexers, kept, known, workspace } = record;
  const wrappers = new Map(
    [...calls.all.values()].flatMap(({ wrapper, number }) => (wrapper ? [[identityKey(wrapper), number]] : [])),
  );
  return {
    kind: 'session',
    id,
    agent,
    launcher,
    starter,
    since,
    tagged,
    multiplexers,
    kept,
    known,
    rules,
    wrappers,
    workspace,
  };
}

/** The sessions' part in a pass. */
export class SessionsParticipant implements Participant {
  readonly #agents: AgentWatch;
  /** What `read` found, for `decide`. */
  #ended = new Set<string>();
  #abandoned = new Set<string>();
  /** The identity keys of the processes last reported for having no record. */
  #unrecorded = new Set<string>();

  constructor(private readonly parts: SessionsAndKept) {
    this.#agents = new AgentWatch(parts.engine);
  }

  claims(): SessionClaim[] {
    return this.parts.store.all.map(claimOf);
  }

  poll(): PollRequest {
    const { store } = this.parts;
    const sessions = store.all;
    this.#agents.follow(sessions.flatMap(({ record }) => (hasAgent(record.state) ? [record.agent] : [])));
    const { pollInMs } = this.#agents;
    if (this.#agents.hasNews()) return { urgency: 'now' };
    if (sessions.some(({ record }) => record.state === 'stopping')) return { urgency: 'stopping', pollInMs };
    const isAtWork = ({ calls, record }: Session): boolean => calls.all.size > 0 || record.state === 'handing-over';
    if (sessions.some(isAtWork)) return { urgency: 'working', pollInMs };
    return { urgency: store.busy ? 'resting' : 'none', pollInMs };
  }

  read(): Owner[] {
    const { store, engine } = this.parts;
    const sessions = store.all;
    // An end is read before the table, so that the table holds all that the agent ever started.
    this.#ended = new Set(
      sessions
        .flatMap(vitalProcesses)
        .filter((one) => !isAlive(one, engine.source))
        .map(identityKey),
    );
    this.#forEach('finding the agent of a session', (session) => startNotedAgent(this.parts, session, this.#ended));
    const hungUp = sessions.filter(
      ({ record, launcherLine }) => record.state === 'starting' && launcherLine?.connected() === false,
    );
    this.#abandoned = new Set(hungUp.map(({ record }) => record.id));
    this.#forEach('reading the calls of a session', ({ calls }) => calls.refresh());
    const isEnding = (session: Session): boolean =>
      this.#ended.has(identityKey(session.record.agent)) || isReviewDue(this.parts, session);
    const ending = new Set(sessions.filter(isEnding));
    for (const session of ending) for (const child of store.childrenOf(session)) ending.add(child);
    return [...ending].map(({ record }) => sessionOwner(record.id));
  }

  decide(survey: Survey): undefined {
    const { parts } = this;
    this.#forEach('sparing processes', (session) => this.#settleSpared(session, survey));
    this.#reportSuspects(survey);
    const situation = { survey, ended: this.#ended, abandoned: this.#abandoned };
    this.#forEach('moving a session on', (session) => advanceLife(parts, session, situation));
    this.#forEach('finding the calls of a session', ({ record, calls }) => {
      for (const { call } of survey.judgement.membersOf(record.id)) if (call !== undefined) calls.find(call);
    });
  }

  followUp(survey: Survey): Decision {
    const { parts } = this;
    const { store } = parts;
    this.#forEach('noting the members of a session', (session) => {
      store.update(session, { known: unmarkedMembers(session, survey) });
    });
    containFault('reviewing ended sessions', () => this.#reviewEnded(survey));
    const stops: StopAction[] = [];
    this.#forEach('following up a session', (session) => {
      if (session.record.state === 'running') {
        followUpAgentChildren(parts, session, survey);
        sampleActivity(session, survey);
        sampleBackground(parts, session, survey);
      }
      stops.push(...followUpCalls(parts, session, survey));
    });
    this.#forEach('stopping a session', (session) => {
      const { id, state } = session.record;
      if (state !== 'stopping' || !session.reviewed || parts.engine.enforcer.isStopping(sessionOwner(id))) return;
      stops.push({ do: 'stop', target: sessionTarget(parts, session), cause: causeOfEnd(session) });
    });
    store.flush();
    return { stops };
  }

  /** Gives up the groups of ended sessions, and reports processes whose record is lost. */
  tidy(survey: Survey): void {
    const { parts } = this;
    parts.containment.sweep(parts.store.all.map(({ record }) => record));
    const reported = this.#unrecorded;
    this.#unrecorded = new Set();
    for (const { session, process: suspect, why } of topSuspects(survey)) {
      // It may be another user's, or another state directory's.
      if (sessionOf(suspect.mark) !== session || suspect.env.BERTH_STATE !== parts.state) continue;
      this.#unrecorded.add(identityKey(suspect));
      if (!reported.has(identityKey(suspect))) reportSuspect(parts, session, suspect, why);
    }
  }

  /** A fault in one session must not hold up the others. */
  #forEach(doing: string, work: (session: Session) => void): void {
    for (const session of this.parts.store.all) containFault(doing, () => work(session), session.record.id);
  }

  #settleSpared(session: Session, survey: Survey): void {
    const { kept, state } = session.record;
    if (kept.length > 0) {
      // A freed process that forks and exits during the stop must go on covering the orphan that it has left.
      const isGone = (one: Identity): boolean => !sameProcess(survey.table.get(one.pid), one);
      const covering = state === 'stopping' ? kept.filter((one) => one.after !== undefined && isGone(one)) : [];
      this.parts.store.update(session, { kept: [...stillKept(session, survey), ...covering] });
    }
    const releases = [...findAttachments(this.parts.engine.source, session, survey), ...dueReleases(session, survey)];
    if (releases.length > 0) release(this.parts, session, releases, survey);
  }

  #reportSuspects(survey: Survey): void {
    for (const { session: id, process: suspect, why } of topSuspects(survey)) {
      const session = this.parts.store.get(id);
      if (session && firstTime(session, identityKey(suspect))) reportSuspect(this.parts, id, suspect, why);
    }
  }

  /** A session's stop is ordered only after a fresh reading of its leftovers has been reviewed. */
  #reviewEnded(survey: Survey): void {
    const isFresh = ({ record }: Session): boolean => survey.fresh.some((owner) => sessionOf(owner) === record.id);
    const ended = this.parts.store.all.filter(
      (session) => session.record.state === 'stopping' && (session.reviewed || isFresh(session)),
    );
    if (ended.length > 0) reviewEndedSessions(this.parts, ended, survey);
  }
}
