// When a session's engine must next be asked, and when it can be forgotten. Nothing here changes anything.
import { RETRY_MS, type Tracker } from './tracker.js';

const NEVER = Number.POSITIVE_INFINITY;
/** Lingering containers are read ten times in a linger period, within these bounds. */
const LINGER_READING_MS = { least: 500, most: 15_000 } as const;
/** `up -d` is over in a moment, and an attached `up` runs for hours, so a run is checked less often as it ages. */
const CLIENT_CHECK_MS = { least: 100, most: 2000 } as const;
/** An ended session's record goes if its engine has not answered for this long. */
const SILENT_ENGINE_MS = 7 * 24 * 3600_000;

function within({ least, most }: { least: number; most: number }, ms: number): number {
  return Math.min(most, Math.max(least, ms));
}

/** The pids of the clients that attached containers stay for. */
export function awaitedClients({ containers, fates, retry }: Tracker): number[] {
  const current = retry ? [] : containers.flatMap(({ id }) => fates.get(id) ?? []);
  return current.flatMap((fate) => (fate.do === 'await-client' ? fate.client : []));
}

export function nextClientCheckAt(tracker: Tracker): number {
  const checkedAt = tracker.clientsCheckedAt ?? 0;
  const running = tracker.record.composeRuns.filter(({ end }) => !end);
  const waits = running.map(({ from }) => within(CLIENT_CHECK_MS, (checkedAt - from) / 10));
  return checkedAt + Math.min(...waits, awaitedClients(tracker).length > 0 ? CLIENT_CHECK_MS.most : NEVER);
}

export function nextReadingAt(tracker: Tracker): number {
  const { record, retry, readAt, completeAt, containers, fates } = tracker;
  if (tracker.reading || tracker.isUndecided) return NEVER;
  if (tracker.isStale) return 0;
  if (!record.end || record.end.isSettled) return NEVER;
  if (retry && tracker.stops.size === 0) return retry.waitMs < RETRY_MS.most ? retry.at : NEVER;
  if (readAt < completeAt) return completeAt;
  const lingers = containers.some(({ id }) => fates.get(id)?.do === 'linger');
  return lingers ? readAt + within(LINGER_READING_MS, (record.end.lingerMs ?? 0) / 10) : NEVER;
}

/** For a session that has ended: whether none of its containers runs or can still start. */
export function hasNothingLeft(tracker: Tracker, now: number): boolean {
  const { record, retry, containers, readAt, completeAt } = tracker;
  if (!tracker.isAtRest) return false;
  if (retry) return now - record.heardAt > SILENT_ENGINE_MS;
  return containers.length === 0 && record.composeRuns.every((run) => run.end) && readAt >= completeAt;
}
