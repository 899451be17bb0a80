// What the guards measure and stop as a whole: a call, a helper of the agent with its children, or what has outlived
// its session without being asked to.
import { OFF } from '../base/config/memory-limit.js';
import { stopKept } from '../daemons/kept/stop.js';
import { type KeptEntry, ownerOf } from '../daemons/kept/store.js';
import type { Survey } from '../engine/census.js';
import { type Breach, describeBreach } from '../engine/containment/breach.js';
import type { MemoryUnit, Unit } from '../engine/containment/containment.js';
import { knownName } from '../engine/names.js';
import { sessionOwner } from '../engine/owner.js';
import type { Reaper } from '../engine/reaper.js';
import { oldestFirst, type ProcessInfo } from '../engine/table.js';
import { printable } from '../system/printable.js';
import { sameProcess } from '../system/processes.js';
import type { Call } from './calls.js';
import { recordForCall } from './live-limits.js';
import type { SessionParts } from './parts.js';
import { callId, type Session } from './session.js';
import { orderStop } from './stops.js';

export interface GuardedUnit extends MemoryUnit {
  /** Absent for what has outlived its session. */
  session: Session | undefined;
  call: Call | undefined;
  workspace: string;
  processes: readonly ProcessInfo[];
  /** Stops it at a limit. The caller sees to it that the model and the log are told why. */
  stop(reason: string): void;
}

/** Sorts a session's processes into its calls and its helpers. Wrappers and the agent's starter are in no unit. */
export function unitsOf({ record, calls }: Session, { judgement }: Survey, reaper: Pick<Reaper, 'ordersFor'>): Unit[] {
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
    stopping: reaper.ordersFor(sessionOwner(record.id, call?.number), processes[0]).some(({ atLimit }) => atLimit),
  });
  return [
    ...[...inCall].map(([number, processes]) => unit(processes, calls.all.get(number))),
    ...[...new Set(families.values())].map((family) => unit(family)),
  ];
}

/** A unit gets KILL at once if a limit has had it sent TERM already, or if the kernel has begun to kill it. */
export function stopAtLimit(
  parts: SessionParts,
  session: Session,
  { call, processes, stopping }: Unit,
  { reason, kernelKilled }: { reason: string; kernelKilled?: boolean },
): void {
  const skipsTerm = kernelKilled || stopping;
  const which = call === undefined ? { helper: processes } : { call };
  void orderStop(parts, session, { ...which, reason, atLimit: true, skipsTerm });
}

/** Sees to it that the model and the log hear of a cap. Without a unit, the kernel has killed a helper that is gone. */
export function reportCap({ log }: SessionParts, session: Session, unit: Unit | undefined, breach: Breach): void {
  session.wasCapped = true;
  if (unit?.call !== undefined) {
    session.calls.recordBreach(session.calls.find(unit.call), breach);
    return;
  }
  const name = unit?.processes[0] && knownName(unit.processes[0]);
  const subject = name === undefined ? 'a helper of the agent' : `a helper of the agent (${name})`;
  session.calls.leaveNotice(printable(subject), breach);
  session.report.notices.push(`stopped ${printable(subject)}, since ${describeBreach(breach)}.`);
  log({
    event: 'capped',
    session: session.record.id,
    ...breach,
    message: `capped ${subject}: ${describeBreach(breach)}`,
  });
}

function guardedInSession(parts: SessionParts, session: Session, unit: Unit): GuardedUnit {
  const { engine } = parts;
  const { record } = session;
  const { processes, stopping } = unit;
  const { caps } = unit.session;
  const call = unit.call === undefined ? undefined : session.calls.all.get(unit.call);
  const stop = (reason: string): void => {
    stopAtLimit(parts, session, unit, { reason });
    // With a fresh reading the reaper signals in this very pass.
    engine.census.refresh(record.id);
  };
  return {
    id: call ? callId(session, call.number) : `${record.id}/${processes[0]?.pid}`,
    session,
    call,
    workspace: record.workspace,
    startedAt: call?.startedAt ?? engine.source.startedAt(processes[0]?.start ?? 0),
    processes,
    filesInMemory: unit.filesInMemory ?? 0,
    isGuarded: ![caps.callMemory, caps.treeMemory, parts.totalMemory()].includes(OFF),
    isLeaving: stopping,
    stop,
    stopAtCap(breach): void {
      if (!stopping) reportCap(parts, session, unit, breach);
      stop(describeBreach(breach));
    },
  };
}

function guardedKept({ engine, kept, totalMemory }: SessionParts, entry: KeptEntry): GuardedUnit {
  const { record, family } = entry;
  const stop = (reason: string): void => void stopKept(kept, entry, reason, true);
  return {
    id: `kept/${record.mark}`,
    session: undefined,
    call: undefined,
    workspace: record.workspace,
    startedAt: record.startedAt,
    processes: family,
    filesInMemory: 0,
    isGuarded: record.caps?.memory !== OFF && totalMemory() !== OFF,
    isLeaving: engine.reaper.ordersFor(ownerOf(record)).some(({ atLimit }) => atLimit),
    stop,
    stopAtCap: (breach): void => stop(describeBreach(breach)),
  };
}

/** What was kept on request or spared has no caps, and is under no guard. */
export function guardedEntries({ kept }: SessionParts): KeptEntry[] {
  return kept.all.filter(({ record }) => record.caps);
}

export function guardedUnits(parts: SessionParts): GuardedUnit[] {
  const { census, reaper } = parts.engine;
  const inSessions = parts.store.all.flatMap((session) =>
    unitsOf(session, census.latest, reaper).map((unit) => guardedInSession(parts, session, unit)),
  );
  return [...inSessions, ...guardedEntries(parts).map((entry) => guardedKept(parts, entry))];
}
