// The enforcer's side of the guards. Stops are handed on to the enforcer itself, and the rest is done here.
import { containFault } from '../../base/log/faults.js';
import { trace } from '../../base/log/trace.js';
import type { StopAction } from '../../engine/enforcer.js';
import type { Action, StopUnit } from '../../guards/guard.js';
import type { Recall } from '../../guards/turns/history.js';
import type { SessionsAndKept } from '../../sessions/parts.js';
import { sessionTarget, stopAgentsOfCall } from '../../sessions/stops.js';
import type { Brake } from './brake.js';
import type { Queue } from './queue.js';
import type { Telling } from './telling.js';

export interface Means {
  parts: SessionsAndKept;
  queue: Queue;
  brake: Brake;
  telling: Telling;
  history: Recall;
}

/** One stop for each unit, and none for a breach that the stop of another unit ends. */
function settleStops(all: readonly StopUnit[]): StopUnit[] {
  const ended = new Set(all.flatMap(({ insteadOf = [] }) => insteadOf));
  const byUnit = new Map<string, StopUnit>();
  for (const stop of all.filter(({ cause }) => cause.kind !== 'cap' || !ended.has(cause.breach))) {
    if (stop.kernelKilled || !byUnit.has(stop.unit.id)) byUnit.set(stop.unit.id, stop);
  }
  return [...byUnit.values()];
}

/** A call that any guard holds is not released, and the first cause is the one told. */
function settleHolds(actions: readonly Action[]): Action[] {
  const firstHoldOf = (id: string): Action | undefined => actions.find((one) => one.do === 'hold' && one.call === id);
  return actions.filter((action) => {
    if (action.do === 'hold') return firstHoldOf(action.call) === action;
    return action.do !== 'release' || !firstHoldOf(action.call.id);
  });
}

function orderFor({ parts, telling }: Means, { unit, cause, kernelKilled }: StopUnit): StopAction | undefined {
  const { id, owner, call, processes, stopping } = unit;
  trace('stop at a limit', { unit: id, cause: cause.kind });
  if (owner.kind === 'kept') {
    const entry = parts.kept.get(owner.mark);
    return entry && parts.kept.stopAction(entry, cause);
  }
  const session = unit.session && parts.store.get(unit.session.id);
  if (!session) return undefined;
  if (!stopping) containFault('telling of a limit', () => telling.ofLimit(session, unit, cause), session.record.id);
  // An agent that the call runs is the work that has taken too long.
  if (cause.kind === 'time' && call !== undefined) stopAgentsOfCall(parts, session, call);
  const target = sessionTarget(parts, session, call === undefined ? { only: processes } : { call });
  return { do: 'stop', target, cause, skipsTerm: kernelKilled || stopping };
}

/** Stops, alerts and priorities are dealt with for a whole pass at once. */
function perform({ parts, queue, brake, telling, history }: Means, action: Action): void {
  const session = 'session' in action ? parts.store.get(action.session) : undefined;
  switch (action.do) {
    case 'brake':
      brake.apply(action.unit);
      break;
    case 'hold':
      queue.hold(action.call, action.cause);
      break;
    case 'release':
      queue.release(action.call);
      break;
    case 'learn':
      history.learn(action.workspace, action.command, action.run);
      break;
    case 'report-cap':
      if (session) telling.ofLimit(session, action.unit, { kind: 'cap', breach: action.breach });
      break;
    case 'warn-of-disk':
      if (session) telling.ofLowDisk(session, action.mount, action.free);
      break;
  }
}

/** Returns the orders for the enforcer. */
export function carryOut(means: Means, actions: readonly Action[]): StopAction[] {
  for (const action of settleHolds(actions)) containFault('carrying out a guard', () => perform(means, action));
  return settleStops(actions.filter((action) => action.do === 'stop')).flatMap((stop) => orderFor(means, stop) ?? []);
}
