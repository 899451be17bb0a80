import type { Survey } from '../ownership/census.js';
import { oldestFirst, type ProcessInfo } from '../ownership/table.js';
import { sameProcess } from '../platform/processes.js';
import type { Call } from '../sessions/calls.js';
import { callId, type Session } from '../sessions/session.js';

/** Processes whose writes are counted together: a call, or an agent with its helpers. */
export interface Writer {
  /** The call's id, or the session's. */
  id: string;
  session: Session;
  /** Absent for the agent and its helpers, which are never stopped. */
  call: Call | undefined;
  startedAt: number;
  /** Oldest first. A call's wrapper is among them, since its counters take in the children that have exited. */
  processes: ProcessInfo[];
}

export function writersOf(session: Session, { judgement }: Survey): Writer[] {
  const { record, calls } = session;
  const byCall = new Map<number | undefined, ProcessInfo[]>();
  for (const verdict of judgement.verdictsOf(record.id)) {
    if (verdict.role !== 'agent' && verdict.role !== 'member') continue;
    const call = verdict.role === 'member' ? verdict.call : undefined;
    const group = byCall.get(call) ?? [];
    group.push(verdict.process);
    byCall.set(call, group);
  }
  return [undefined, ...calls.all.values()].map((call) => ({
    id: call ? callId(session, call.number) : record.id,
    session,
    call,
    startedAt: call?.startedAt ?? record.startedAt,
    processes: (byCall.get(call?.number) ?? []).sort(oldestFirst),
  }));
}

/** Whether a call has nothing left running but, at most, its wrapper. */
export function isOver({ call, processes }: Writer): boolean {
  return !!call && processes.every((one) => sameProcess(one, call.wrapper));
}
