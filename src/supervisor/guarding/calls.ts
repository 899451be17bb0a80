// What the guards do between passes, when a call's helper reports that its command starts or has returned.
import { containFault } from '../../base/log/faults.js';
import { explainLimit } from '../../engine/causes/limits.js';
import type { Breach } from '../../engine/containment/breach.js';
import type { Engine } from '../../engine/engine.js';
import { paceOf } from '../../guards/disk/guard.js';
import { explainFilesAtCap } from '../../guards/disk/wording.js';
import { turnsGuard } from '../../guards/turns/guard.js';
import { causeOfBreach, firstLookMs, takesTurns } from '../../guards/turns/state.js';
import { callId, type Session } from '../../sessions/session.js';
import type { Guards } from './guards.js';
import type { Arrival } from './queue.js';

/** Takes note of a call that starts. True if its helper must wait for a pass to say whether the command may run. */
export function noteStart(guards: Guards, engine: Engine, session: Session, call: number, arrival: Arrival): boolean {
  const id = callId(session, call);
  const glance = guards.snapshots.recent();
  containFault('reading the free space', () => {
    const { isPassDue, pollInMs } = paceOf(guards.meter.noteStart(glance, id, arrival.isAsking));
    if (isPassDue || pollInMs !== undefined) engine.pollIn(isPassDue ? 0 : (pollInMs ?? 0));
  });
  const turns = guards.stateOf(turnsGuard);
  const isHeavy = takesTurns(glance, turns, session.record, arrival.command?.known);
  guards.queue.announce(id, { ...arrival, isAsking: arrival.isAsking && isHeavy });
  if (isHeavy) guards.passWithin(0);
  else if (guards.queue.size > 1) guards.passWithin(firstLookMs(glance, turns, session.record));
  return arrival.isAsking && isHeavy;
}

/** Takes note that a call has returned. If it was heavy, others may have been held for it. */
export function noteEnd(guards: Guards, engine: Engine, id: string): void {
  const wasHeavy = guards.stateOf(turnsGuard).contenders.some((call) => call.id === id && call.isHeavy);
  if (!(wasHeavy || guards.queue.isBusyWork(id)) || !guards.isPassAskedFor) return;
  guards.passWithin(0);
  engine.pollIn(0);
}

/** Why a cap has stopped this call. */
export function explainCap(guards: Guards, id: string, breach: Breach): string {
  return explainLimit(causeOfBreach(guards.stateOf(turnsGuard), id, breach));
}

/** What to add to the explanation of a memory cap. It is empty if files in RAM played no part. */
export function explainFiles(
  guards: Guards,
  engine: Engine,
  session: Session,
  call: number,
  { scope }: Breach,
): string {
  const { memoryFiles } = guards.meter;
  guards.meter.measure(guards.snapshots.recent());
  if (memoryFiles.hasNews) engine.passNow();
  const id = callId(session, call);
  const left = memoryFiles.left();
  const own = [...memoryFiles.heldBy(id), ...left.filter((file) => file.call === id)];
  const others = scope === 'call' ? [] : left.filter((file) => file.call !== id);
  return explainFilesAtCap(own, others, session.record.grouped && scope !== 'machine');
}
