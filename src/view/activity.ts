// Tells whether an agent works, waits for its user, is suspended or is idle.
import type { ListedCall, ListedSession, ShownSession } from '../base/protocol/messages/listing.js';

/** An agent that reports nothing counts as working for this long after its last sign of life. Its CPU is sampled every 10 s. */
const SIGN_OF_LIFE_MS = 15_000;

type CurrentActivity = Pick<ShownSession, 'activity' | 'activitySince'>;

const WORKING: CurrentActivity = { activity: 'working', activitySince: null };

/** An agent starts a background command just as it does one that it waits for, so a server is known by its port. */
function isForeground({ state, ports }: ListedCall): boolean {
  return state === 'running' && ports.length === 0;
}

/** When the agent last used its CPU, started a call, or saw one return. */
function lastSignOfLife({ calls, idleMs, agentIdleMs = idleMs }: ListedSession, now: number): number {
  const moments = calls.map(
    ({ state, startedAt, durationMs }) => Date.parse(startedAt) + (state === 'running' ? 0 : durationMs),
  );
  return Math.max(now - agentIdleMs, ...moments);
}

/** The session's ports must have been filled in. */
export function activityOf(session: ListedSession, now: number): CurrentActivity {
  const { suspended, reported, calls } = session;
  if (suspended) return { activity: 'suspended', activitySince: null };
  const foreground = calls.filter(isForeground);
  if (reported) {
    // A call that began before the turn ended runs in the background. A later one is a command that the user typed.
    const isLater = ({ startedAt }: ListedCall): boolean => Date.parse(startedAt) > Date.parse(reported.since);
    const isWorking = reported.activity === 'working' || (reported.activity === 'idle' && foreground.some(isLater));
    return isWorking ? WORKING : { activity: reported.activity, activitySince: reported.since };
  }
  const last = lastSignOfLife(session, now);
  if (foreground.length > 0 || now - last < SIGN_OF_LIFE_MS) return WORKING;
  return { activity: 'idle', activitySince: new Date(last).toISOString() };
}
