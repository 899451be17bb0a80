import { type Breach, describeBreach } from '../limits/breach.js';
import type { Account, Finding, Unit } from '../limits/containment.js';
import { trace } from '../log/trace.js';
import type { Survey } from '../ownership/census.js';
import { sessionOwner } from '../ownership/owner.js';
import type { Reaper } from '../ownership/reaper.js';
import { oldestFirst, type ProcessInfo } from '../ownership/table.js';
import { sameProcess } from '../platform/processes.js';
import type { Usage } from '../platform/types.js';
import { printable } from '../text/printable.js';
import type { Call } from './calls.js';
import { recordForCall } from './live-limits.js';
import type { SessionParts } from './parts.js';
import { callId, type Session } from './session.js';
import { orderStop } from './stops.js';

/** Sorts a session's processes into its calls and its helpers. Wrappers and the agent's starter are in no unit. */
function unitsOf({ record, calls }: Session, { judgement }: Survey, reaper: Pick<Reaper, 'isStopping'>): Unit[] {
  const inCall = new Map<number, ProcessInfo[]>([...calls.all.keys()].map((number) => [number, []]));
  /** Each helper's family, under the pid of every process in it, where that one's children find it. */
  const families = new Map<number, ProcessInfo[]>();
  const members = judgement.membersOf(record.id).sort((a, b) => oldestFirst(a.process, b.process));
  for (const { process: member, call } of members) {
    if (sameProcess(member, record.starter)) continue;
    if (call === undefined) {
      const family = families.get(member.ppid) ?? [];
      family.push(member);
      families.set(member.pid, family);
    } else if (!sameProcess(member, calls.all.get(call)?.wrapper)) inCall.get(call)?.push(member);
  }
  const unit = (processes: ProcessInfo[], call?: Call): Unit => ({
    session: recordForCall(record, call),
    call: call?.number,
    wrapper: call?.wrapper,
    processes,
    filesInMemory: call?.filesInMemory,
    breached: !!call?.breach,
    stopping: record.state === 'stopping' || reaper.isStopping(sessionOwner(record.id, call?.number), processes[0]),
  });
  return [
    ...[...inCall].map(([number, processes]) => unit(processes, calls.all.get(number))),
    ...[...new Set(families.values())].map((family) => unit(family)),
  ];
}

function addToAccount(call: Call, { memory, tasks, cpuMs, peakMemory, peakTasks }: Account): void {
  call.memory = memory;
  call.tasks = tasks;
  call.cpuMs = Math.max(call.cpuMs, cpuMs);
  call.peakMemory = Math.max(call.peakMemory, peakMemory);
  call.peakTasks = Math.max(call.peakTasks, peakTasks);
}

function reportHelper({ log }: SessionParts, session: Session, name: string | undefined, breach: Breach): void {
  const subject = name === undefined ? 'a helper of the agent' : `a helper of the agent (${name})`;
  session.calls.leaveNotice(printable(subject), breach);
  const message = `capped ${subject}: ${describeBreach(breach)}`;
  log({ event: 'capped', session: session.record.id, ...breach, message });
}

function actOn(parts: SessionParts, session: Session, { unit, breach, mustStop, kernelKilled }: Finding): void {
  const call = unit?.call === undefined ? undefined : session.calls.find(unit.call);
  if (call && mustStop && !kernelKilled && parts.makeRoom?.(callId(session, call.number), breach)) return;
  trace('apply a cap', { session: session.record.id, call: call?.number, ...breach, mustStop });
  session.wasCapped = true;
  if (call) session.calls.recordBreach(call, breach);
  else reportHelper(parts, session, unit?.processes[0]?.name, breach);
  if (!unit || !mustStop) return;
  const which = call ? { call: call.number } : { helper: unit.processes };
  void orderStop(parts, session, { ...which, reason: describeBreach(breach), atLimit: true, skipsTerm: kernelKilled });
}

/** Accounts for every call and applies the caps. Returns how much the machine's use could grow before one is passed. */
export function enforceCaps(parts: SessionParts, survey: Survey): Usage {
  const { store, containment, engine } = parts;
  const sessions = store.all;
  const { accounts, findings, headroom } = containment.inspect({
    sessions: sessions.map(({ record }) => record),
    units: sessions.flatMap((session) => unitsOf(session, survey, engine.reaper)),
    table: survey.table,
    totalMemory: parts.totalMemory(),
  });
  for (const [{ session, call }, account] of accounts) {
    const accounted = call === undefined ? undefined : store.get(session.id)?.calls.all.get(call);
    if (accounted) addToAccount(accounted, account);
  }
  for (const finding of findings) {
    const session = store.get(finding.session.id);
    if (session) actOn(parts, session, finding);
  }
  const stopped = findings.filter(({ mustStop }) => mustStop).map(({ session }) => session.id);
  for (const id of new Set(stopped)) engine.census.refresh(id);
  return headroom;
}
