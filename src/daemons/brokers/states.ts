export const STATES = ['starting', 'running', 'draining', 'clearing', 'down', 'stopping', 'gone'] as const;
export type State = (typeof STATES)[number];

export type BrokerEvent =
  /** Its socket accepts. */
  | 'ready'
  /** It must make way for another. */
  | 'outdated'
  /** Its clients have left, or their time is up. */
  | 'drained'
  /** It died, never listened, or passed a cap. */
  | 'failed'
  /** Nobody needs it, or the user asked. */
  | 'unwanted'
  /** None of its processes is left. */
  | 'swept';

/**
 * An event that a state does not list changes nothing. Processes are signalled only in `clearing` and `stopping`. The
 * first leads to `down`, which keeps the log, the holders and the failures for a successor. The second leaves nothing.
 */
const TRANSITIONS: Record<State, Partial<Record<BrokerEvent, State>>> = {
  starting: { ready: 'running', failed: 'clearing', unwanted: 'stopping' },
  running: { outdated: 'draining', failed: 'clearing', unwanted: 'stopping' },
  draining: { drained: 'clearing', failed: 'clearing', unwanted: 'stopping' },
  clearing: { swept: 'down', unwanted: 'stopping' },
  down: { unwanted: 'gone' },
  stopping: { swept: 'gone' },
  gone: {},
};

export function nextState(state: State, event: BrokerEvent): State {
  return TRANSITIONS[state][event] ?? state;
}

export function isEnding(state: State): boolean {
  return state === 'clearing' || state === 'stopping';
}

export function hasProcesses(state: State): boolean {
  return state !== 'down' && state !== 'gone';
}
