import type { Named } from '../base/protocol/messages/sessions.js';
import { stopsContainersOnTerm } from '../engine/container-clients.js';
import { knownName } from '../engine/names.js';
import { sessionOwner } from '../engine/owner.js';
import { LIMIT_GRACE_MS, type Outcome } from '../engine/reaper.js';
import { plural } from '../system/printable.js';
import { HAS_POLITE_STOP, isAlive } from '../system/processes.js';
import type { Identity } from '../system/types.js';
import type { SessionParts } from './parts.js';
import { callId, type Session } from './session.js';
import { STOPPED_ON_REQUEST, tellOfRequestedStop } from './telling/requested-stop.js';

/** A launch is quicker than this unless it is suspended, and then the stop must not wait for it. */
const MOST_LAUNCH_MS = 5000;

/** What of a session is to be stopped, and why. */
export interface StopRequest {
  reason: string;
  /** One call. With neither this nor `helper`, the whole session. */
  call?: number;
  /** The processes of one helper, which no call started. */
  helper?: readonly Identity[];
  /** A limit has fired. */
  atLimit?: boolean;
  skipsTerm?: boolean;
}

function namesIn({ stopped }: Outcome): Named[] {
  return stopped.map(({ process: one }) => ({
    pid: one.pid,
    name: one.name === 'MainThread' ? knownName(one) : one.name,
  }));
}

function logOutcome({ log }: SessionParts, session: Session, { call, reason }: StopRequest, outcome: Outcome): void {
  const whose = { session: session.record.id, ...(call !== undefined && { call: callId(session, call) }), reason };
  for (const { process: survivor, cause, command = survivor.name } of outcome.survivors) {
    const { pid, name } = survivor;
    session.report.survived.push({ pid, name });
    const why = cause === 'denied' ? "it is another user's" : 'it does not respond to KILL';
    log({ event: 'survived', ...whose, pid, command, message: `could not stop ${command} (pid ${pid}): ${why}` });
  }
  const named = outcome.stopped.filter(({ command }) => command !== undefined);
  for (const {
    process: { pid },
    signal,
    command,
  } of named) {
    const message = `stopped ${command} (pid ${pid}) with ${signal}: ${reason}`;
    log({ event: 'stopped', ...whose, pid, command, signal, message });
  }
  const count = outcome.stopped.length - named.length;
  if (count === 0) return;
  log({
    event: 'stopped',
    ...whose,
    count,
    message: `stopped ${plural(count, 'more process', 'more processes')}: ${reason}`,
  });
}

/** A session that ends with its parent adds to the parent's closing line, since nobody waits for its own. */
function closeReport({ store }: SessionParts, session: Session, outcome: Outcome): void {
  const stopped = namesIn(outcome);
  // Where the system has no TERM, a KILL says nothing about the process.
  const killed = outcome.stopped.filter(
    ({ signal, process: one }) => signal === 'KILL' && HAS_POLITE_STOP && !stopsContainersOnTerm(one),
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
function awaitsAgent({ engine }: SessionParts, { record, isLaunching }: Session, deadline: number): boolean {
  if (!isLaunching || !record.launcher || !isAlive(record.launcher, engine.source)) return false;
  return engine.clock.elapsed() < deadline;
}

/** Hands the stop to the reaper. It resolves, with what was stopped, when nothing is left. */
export async function orderStop(parts: SessionParts, session: Session, request: StopRequest): Promise<Named[]> {
  const { engine, store, containment, commands } = parts;
  const { record } = session;
  const { call, helper, atLimit } = request;
  const isWhole = call === undefined && !helper;
  const launchDeadline = engine.clock.elapsed() + MOST_LAUNCH_MS;
  if (call !== undefined && request.reason === STOPPED_ON_REQUEST) {
    tellOfRequestedStop(session, call, helper ? 'part' : 'whole');
  }
  const done = engine.reaper.stop({
    owner: sessionOwner(record.id, call),
    graceMs: atLimit ? Math.min(LIMIT_GRACE_MS, record.graceMs) : record.graceMs,
    atLimit,
    skipsTerm: request.skipsTerm,
    mustNotGetTerm: isWhole ? stopsContainersOnTerm : undefined,
    only: helper,
    // A cap gives a grace period of its own, and no more.
    timeToSave: !atLimit
      ? { memoryCap: record.caps.callMemory, onPutOff: (entry): void => parts.log({ ...entry, session: record.id }) }
      : undefined,
    enclosure: containment.enclosure(record, call),
    describe: ({ pid }): string => commands.storedOf(pid),
    // A session's record must outlast those nested in it, or a crash would leave them with no parent to end with.
    mustWait: (): boolean =>
      isWhole && (store.childrenOf(session).length > 0 || awaitsAgent(parts, session, launchDeadline)),
    onDone(outcome): void {
      logOutcome(parts, session, request, outcome);
      if (!isWhole) return;
      closeReport(parts, session, outcome);
      store.apply(session, 'swept');
    },
  });
  engine.wake();
  return namesIn(await done);
}

/** Stops one call, and the agents that it started. */
export function stopCall(parts: SessionParts, session: Session, call: number, reason: string): Promise<Named[]> {
  for (const child of parts.store.childrenOf(session)) {
    if (child.record.parent?.call === call) parts.store.apply(child, 'stop', 'the call that started it was stopped');
  }
  return orderStop(parts, session, { call, reason });
}
