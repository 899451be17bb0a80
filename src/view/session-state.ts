// The STATE of a session's row.
import type { ShownSession } from '../base/protocol/messages/listing.js';
import { formatDuration } from '../base/text/units.js';
import { ageOf } from './format.js';
import type { RowOptions, State } from './tree.js';

/** In a pipe, a shorter pause is only the model thinking. */
const PAUSE_MS = 60_000;

/** Programs read these words, so they stay as the first release had them. */
function stateForProgram(idleMs: number): State {
  return idleMs < PAUSE_MS
    ? { state: 'active', tone: 'good' }
    : { state: `idle ${formatDuration(idleMs)}`, tone: 'faint' };
}

/** The word "waiting" is left to calls that wait for room, which need nothing from the user. */
function stateForPerson({ activity, activitySince }: ShownSession): State {
  const time = activitySince ? formatDuration(Math.max(1000, 1000 * Math.floor(ageOf(activitySince) / 1000))) : '';
  if (activity === 'waiting') return { state: `needs you ${time}`, tone: 'urgent' };
  if (activity === 'idle') return { state: `idle ${time}`, tone: 'faint' };
  return { state: activity, tone: activity === 'working' ? 'good' : 'warning' };
}

/** `idleMs` is that of the session together with those nested in it. */
export function sessionState(session: ShownSession, idleMs: number, { reader, longIdleMs }: RowOptions): State {
  if (session.state !== 'running') return { state: session.state, tone: 'warning' };
  if (session.terminalClosed) return { state: 'no terminal', tone: 'bad' };
  const isHeldUp = session.activity === 'waiting' || session.activity === 'suspended';
  if (reader === 'person' && (isHeldUp || idleMs < longIdleMs)) return stateForPerson(session);
  return idleMs < longIdleMs ? stateForProgram(idleMs) : { state: `IDLE ${formatDuration(idleMs)}`, tone: 'warning' };
}
