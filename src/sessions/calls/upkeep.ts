import { readCommandLine } from '../../base/log/commands/command-line.js';
import { formatDuration, formatSize } from '../../base/text/units.js';
import type { Survey } from '../../engine/census.js';
import { describeBreach } from '../../engine/containment/breach.js';
import type { StopAction } from '../../engine/enforcer.js';
import { sessionOwner } from '../../engine/owner.js';
import { childrenIn } from '../../engine/table.js';
import { isOwnHelper } from '../../system/anchor.js';
import { isCallHelper } from '../../system/call-helper.js';
import { plural } from '../../system/printable.js';
import type { SessionControl } from '../parts.js';
import { callId, type Session } from '../session.js';
import { sessionTarget, stopAgentsOfCall } from '../stops.js';
import { type Call, earlierCommand } from './calls.js';

const FINISHED_CALLS_LISTED = 5;

function putIntoWords({ commands }: SessionControl, call: Call): void {
  if (!call.commandLine) return;
  const line = call.commandLine;
  call.commandLine = undefined;
  call.command = commands.stored(line) || undefined;
  call.shownCommand = commands.shown(line) || undefined;
}

/** A call that started while no supervisor listened was not announced, so it is named after its helper's child. */
function readFromChild({ engine }: SessionControl, call: Call, { table }: Survey): void {
  if (!call.wrapper || call.commandLine || call.shownCommand !== undefined) return;
  for (const { pid, argv } of childrenIn(table, call.wrapper)) {
    if (!isCallHelper(argv) && !isOwnHelper(argv)) call.commandLine = readCommandLine(pid, engine.source);
  }
}

function reportBreach({ log }: SessionControl, session: Session, call: Call): void {
  if (!call.breach) return;
  const id = callId(session, call.number);
  if (!call.logged) {
    const message = `capped ${call.command ?? `call ${id}`}: ${describeBreach(call.breach)}`;
    log({ event: 'capped', session: session.record.id, call: id, command: call.command, ...call.breach, message });
    call.logged = true;
  }
  if (call.told || call.wrapper) return;
  session.calls.leaveNotice(`a background process of ${earlierCommand(call)}`, call.breach);
  call.told = true;
}

/** Logs a call that has nothing running any more, and gives up its file and its group. */
function retire({ log, containment, engine }: SessionControl, session: Session, call: Call): void {
  const { number, command = null, status = null, cpuMs } = call;
  // The watchdog never sampled a call that ended between two passes.
  const [peakMemory, peakTasks] = call.peakTasks > 0 ? [call.peakMemory, call.peakTasks] : [null, null];
  const durationMs = Math.max(0, Math.round((call.endedAt ?? engine.clock.now()) - call.startedAt));
  const peaks = peakMemory === null ? '' : `, peak ${formatSize(peakMemory)} and ${plural(call.peakTasks, 'task')}`;
  const ending = status === null ? 'was ended' : `exited with ${status}`;
  const message = `${command ?? 'a short call'} ${ending} after ${formatDuration(durationMs)}, CPU ${formatDuration(cpuMs)}${peaks}`;
  const account = { command, status, durationMs, cpuMs, peakMemory, peakTasks };
  if (!session.isTrial)
    log({ event: 'call', session: session.record.id, call: callId(session, number), ...account, message });
  containment.release(session.record, number);
  session.calls.remove(call);
  session.finished = [...session.finished.slice(1 - FINISHED_CALLS_LISTED), call];
}

/** Follows up each call after a survey: stops an interrupted one, tells of a cap, and accounts for one that is over. */
export function followUpCalls(parts: SessionControl, session: Session, survey: Survey): StopAction[] {
  const { record } = session;
  const occupied = new Set(survey.judgement.membersOf(record.id).map(({ call }) => call));
  const stops: StopAction[] = [];
  for (const call of session.calls.all.values()) {
    const { number, interrupted, endedAt } = call;
    readFromChild(parts, call, survey);
    putIntoWords(parts, call);
    session.activeAt = Math.max(session.activeAt, endedAt ?? survey.at);
    reportBreach(parts, session, call);
    // The launcher may have yet to name the agent whose call this is.
    if (interrupted && record.state === 'starting') continue;
    call.interrupted = false;
    if (interrupted && record.state === 'running') {
      stopAgentsOfCall(parts, session, number);
      const target = sessionTarget(parts, session, { call: number });
      stops.push({ do: 'stop', target, cause: { kind: 'call-interrupted' } });
    } else if (endedAt !== undefined && !occupied.has(number)) {
      if (!parts.engine.enforcer.isStopping(sessionOwner(record.id, number))) retire(parts, session, call);
    }
  }
  return stops;
}

/** Accounts for every call that a session still has when it ends. */
export function retireAllCalls(parts: SessionControl, session: Session): void {
  for (const call of session.calls.all.values()) {
    putIntoWords(parts, call);
    reportBreach(parts, session, call);
    retire(parts, session, call);
  }
}
