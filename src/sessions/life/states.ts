export const STATES = ['starting', 'running', 'handing-over', 'handed-over', 'stopping', 'ended'] as const;
export type State = (typeof STATES)[number];

export type LifeEvent =
  /** The agent's process is known. */
  | 'started'
  | 'agent-ended'
  /** The agent ended, and its adapter expects another to carry the conversation on. */
  | 'agent-moved'
  | 'successor-found'
  /** Its processes were spared instead. */
  | 'no-successor'
  /** The user asked, or the session that it is nested in ended. */
  | 'stop'
  /** Nothing of it is left. */
  | 'swept';

/** An event that a state does not list changes nothing. Only in `stopping` is the session as a whole signalled. */
const TRANSITIONS: Record<State, Partial<Record<LifeEvent, State>>> = {
  starting: { started: 'running', 'agent-ended': 'stopping', stop: 'stopping' },
  running: { 'agent-ended': 'stopping', 'agent-moved': 'handing-over', stop: 'stopping' },
  'handing-over': { 'successor-found': 'handed-over', 'no-successor': 'ended', stop: 'stopping' },
  'handed-over': { stop: 'stopping', swept: 'ended' },
  stopping: { swept: 'ended' },
  ended: {},
};

export function nextState(state: State, event: LifeEvent): State {
  return TRANSITIONS[state][event] ?? state;
}

export function hasAgent(state: State): boolean {
  return state === 'starting' || state === 'running';
}
