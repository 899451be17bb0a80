import { trace } from '../base/log/trace.js';
import type { Survey } from '../engine/census.js';
import { describeBreach } from '../engine/containment/breach.js';
import type { Account, Finding } from '../engine/containment/containment.js';
import type { MachineMemory, Usage } from '../system/types.js';
import type { Call } from './calls.js';
import type { SessionParts } from './parts.js';
import { callId, type Session } from './session.js';
import { reportCap, stopAtLimit, unitsOf } from './units.js';

function addToAccount(call: Call, { memory, tasks, cpuMs, peakMemory, peakTasks }: Account): void {
  call.memory = memory;
  call.tasks = tasks;
  call.cpuMs = Math.max(call.cpuMs, cpuMs);
  call.peakMemory = Math.max(call.peakMemory, peakMemory);
  call.peakTasks = Math.max(call.peakTasks, peakTasks);
}

function actOn(parts: SessionParts, session: Session, { unit, breach, mustStop, kernelKilled }: Finding): void {
  const call = unit?.call;
  if (call !== undefined && mustStop && !kernelKilled && parts.makeRoom?.(callId(session, call), breach)) return;
  trace('apply a cap', { session: session.record.id, call, ...breach, mustStop });
  reportCap(parts, session, unit, breach);
  if (unit && mustStop) stopAtLimit(parts, session, unit, { reason: describeBreach(breach), kernelKilled });
}

/** The machine as the agents have it, which in a container is the container. */
export function readMachineMemory({ engine, store }: SessionParts): MachineMemory | undefined {
  return engine.source.machineMemory?.(store.all.map(({ record }) => record.agent.pid));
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
    machine: readMachineMemory(parts),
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
