// Tells whether an agent works, waits for its user, is suspended or is idle.
import type { ListedCall, ListedSession, ShownSession } from '../client/messages/listing.js';

/** An agent that reports nothing counts as working for this long after its last sign of life. Its CPU is sampled every 10 s. */
const SIGN_OF_LIFE_MS = 15_000;
/** An agent that is interrupted may never report it. After this long with no sign of life, its "working" is not believed. */
const STALE_REPORT_MS = 10 * 60_000;

type Verdict = Pick<ShownSession, 'activity' | 'activitySince'>;

const WORKING: Verdict = { activity: 'working', activitySince: null };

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
export function activityOf(session: ListedSession, now: number): Verdict {
  const { suspended, reported, calls } = session;
  if (suspended) return { activity: 'suspended', activitySince: null };
  const foreground = calls.filter(isForeground);
  if (reported && reported.activity !== 'working') {
    // A call that began before the report runs in the background. A later one shows that the user has answered.
    const hasMovedOn = foreground.some(({ startedAt }) => Date.parse(startedAt) > Date.parse(reported.since));
    return hasMovedOn ? WORKING : { activity: reported.activity, activitySince: reported.since };
  }
  const last = Math.max(lastSignOfLife(session, now), reported ? Date.parse(reported.since) : 0);
  if (foreground.length > 0 || now - last < (reported ? STALE_REPORT_MS : SIGN_OF_LIFE_MS)) return WORKING;
  return { activity: 'idle', activitySince: new Date(last).toISOString() };
}
