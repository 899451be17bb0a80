import { trace } from '../../base/log/trace.js';
import type { Survey } from '../../engine/census.js';
import { identityKey, identityOf } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import type { SessionControl } from '../parts.js';
import type { Session } from '../session.js';
import { releaseAll } from '../sparing/release.js';
import { type LifeStep, nextLifeStep, type Situation } from './steps.js';

/** More steps than any one pass can need, so that a mistake in the rules can't spin the supervisor. */
const MOST_STEPS = 6;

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

function handOver({ store, log }: SessionControl, session: Session, successor: Session): void {
  const { id, parent } = session.record;
  const heir = successor.record.id;
  // A successor that started as one of this session's processes takes its place.
  if (successor.record.parent?.session === id) store.update(successor, { parent });
  store.apply(session, 'successor-found', undefined, { parent: { session: heir, call: 0 } });
  const message = `session ${id} handed its processes to session ${heir}, and they end with that one`;
  log({ event: 'handed-over', session: id, successor: heir, message });
}

function carryOut(parts: SessionControl, session: Session, step: LifeStep, survey: Survey): void {
  const { store, containment, engine } = parts;
  switch (step.do) {
    case 'apply':
      store.apply(session, step.event, step.cause);
      return;
    case 'name-agent':
      startAgent(parts, session, step.agent);
      break;
    case 'promote':
      store.update(session, { starter: session.record.agent, agent: identityOf(step.agent) });
      containment.place(session.record, step.agent, 'agent');
      break;
    case 'return-to-starter':
      store.update(session, { agent: step.starter, starter: null });
      break;
    case 'hand-over':
      handOver(parts, session, step.successor);
      return;
    case 'spare-all':
      releaseAll(parts, session, 'its agent moved on, and no session was seen to take it over', survey);
      store.apply(session, 'no-successor');
      return;
  }
  // Another process is the agent now, and no cap may take it for an MCP server.
  engine.census.forget(session.record.agent.pid);
}

/** Moves a session on as far as this pass's reading allows. */
export function advanceLife(parts: SessionControl, session: Session, situation: Situation): void {
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const step = nextLifeStep(session, situation);
    if (!step) return;
    trace('move a session on', { session: session.record.id, step: step.do });
    carryOut(parts, session, step, situation.survey);
  }
}
