import type { Named } from '../base/protocol/messages/sessions.js';
import type { StopCause } from '../engine/causes/cause.js';
import { stopsContainersOnTerm } from '../engine/container-clients.js';
import type { StopTarget } from '../engine/enforcer.js';
import { knownName } from '../engine/names.js';
import { sessionOwner } from '../engine/owner.js';
import type { Outcome } from '../engine/reaper.js';
import { isAlive, processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import { earlierCommand } from './calls/calls.js';
import type { SessionControl } from './parts.js';
import { callId, type Session } from './session.js';

/** A launch is quicker than this unless it is suspended, and then the stop must not wait for it. */
const MOST_LAUNCH_MS = 5000;

/** What of a session is to be stopped. With neither field, it is the whole session. */
export interface SessionPart {
  call?: number;
  /** Only these processes and what they start: an MCP server, a hook, or one server of a call. */
  only?: readonly Identity[];
}

function namesIn({ stopped }: Outcome): Named[] {
  return stopped.map(({ process: one }) => ({
    pid: one.pid,
    name: one.name === 'MainThread' ? knownName(one) : one.name,
  }));
}

/** A session that ends with its parent adds to the parent's closing line, since nobody waits for its own. */
function closeReport({ store }: SessionControl, session: Session, outcome: Outcome): void {
  const stopped = namesIn(outcome);
  // Where the system has no TERM, a KILL says nothing about the process.
  const killed = outcome.stopped.filter(
    ({ signal, process: one }) => signal === 'KILL' && processes.hasSignals && !stopsContainersOnTerm(one),
  );
  session.report.killed.push(...killed.map((one) => ({ pid: one.process.pid, name: knownName(one.process) })));
  const parent = store.parentOf(session);
  if (parent?.record.state !== 'stopping') {
    session.report.stopped.push(...stopped.filter(({ pid }) => pid !== session.record.agent.pid));
    return;
  }
  const [own, above] = [session.report, parent.report];
  above.stopped.push(...own.stopped.splice(0), ...stopped);
  above.killed.push(...own.killed.splice(0));
  above.servers.push(...own.servers.splice(0));
  above.staying.push(...own.staying.splice(0));
}

/** Whether the session's agent may be about to start. It would run unsupervised if the record had gone by then. */
function awaitsAgent({ engine }: SessionControl, { record, isLaunching }: Session, deadline: number): boolean {
  if (!isLaunching || !record.launcher || !isAlive(record.launcher, engine.source)) return false;
  return engine.clock.elapsed() < deadline;
}

/**
 * Says in a call's output that it was stopped on request, since the model would take the signal for a crash and try
 * again. If the call has returned already, the session's next call says so.
 */
function tellOfRequestedStop({ calls }: Session, number: number, extent: 'whole' | 'part'): void {
  const call = calls.all.get(number);
  // The model can run `berth stop` too.
  const news = 'was stopped with `berth stop`. Unless you ran that, the user did: ask before you start it again.';
  const subject = extent === 'whole' ? 'this command' : 'a process of this command';
  if (call?.wrapper) calls.explainEnd(call, `berth: ${subject} ${news}`, extent);
  else if (call) calls.leaveLine(`berth: a background process of ${earlierCommand(call)} ${news}`);
}

export function sessionTarget(parts: SessionControl, session: Session, { call, only }: SessionPart = {}): StopTarget {
  const { engine, store, containment, commands } = parts;
  const { record, report } = session;
  const isWhole = call === undefined && !only;
  const launchDeadline = engine.clock.elapsed() + MOST_LAUNCH_MS;
  const whose = { session: record.id, ...(call !== undefined && { call: callId(session, call) }) };
  return {
    owner: sessionOwner(record.id, call),
    only,
    graceMs: record.graceMs,
    maySaveWithin: record.caps.callMemory,
    mustNotGetTerm: isWhole ? stopsContainersOnTerm : undefined,
    enclosure: containment.enclosure(record, call),
    describe: ({ pid }): string => commands.storedOf(pid),
    // A session's record must outlast those nested in it, or a crash would leave them with no parent to end with.
    mustWait: (): boolean =>
      isWhole && (store.childrenOf(session).length > 0 || awaitsAgent(parts, session, launchDeadline)),
    log: (entry): void => parts.log({ ...entry, ...whose }),
    onOrdered({ kind }): void {
      if (call !== undefined && kind === 'requested') tellOfRequestedStop(session, call, only ? 'part' : 'whole');
    },
    onStopped(outcome): void {
      report.survived.push(...outcome.survivors.map(({ process: { pid, name } }) => ({ pid, name })));
      if (!isWhole) return;
      closeReport(parts, session, outcome);
      store.apply(session, 'swept');
    },
  };
}

/** The agents that a call has started end with it. */
export function stopAgentsOfCall({ store }: SessionControl, session: Session, call: number): void {
  for (const child of store.childrenOf(session)) {
    if (child.record.parent?.call === call) store.apply(child, 'stop', { kind: 'parent-call-stopped' });
  }
}

/** For `berth stop`. It resolves, with what was stopped, when nothing is left. */
export async function stopOnRequest(parts: SessionControl, session: Session, part: SessionPart = {}): Promise<Named[]> {
  const { call, only } = part;
  const isWhole = call === undefined && !only;
  if (isWhole) parts.store.apply(session, 'stop', { kind: 'requested' }, { onRequest: true });
  if (call !== undefined && !only) stopAgentsOfCall(parts, session, call);
  // A session that was ending anyway keeps its first cause.
  const cause: StopCause = isWhole ? causeOfEnd(session) : { kind: 'requested' };
  return namesIn(await parts.engine.enforcer.stop({ do: 'stop', target: sessionTarget(parts, session, part), cause }));
}

export function causeOfEnd({ cause, record }: Session): StopCause {
  return cause ?? { kind: 'recorded', reason: record.reason };
}
