import { byTime, readLog } from '../base/log/events.js';
import { ask } from '../base/protocol/connect.js';
import type { LogEntry } from '../base/protocol/messages/events.js';
import type { Action, Report, SessionTotals } from '../base/protocol/messages/report.js';
import { noSession } from '../base/text/names.js';
import { isAction, mergeStops } from '../reports/actions.js';
import { storedIds, totalsFile } from '../reports/stored.js';
import { BerthError } from '../system/errors.js';
import { berthPaths, currentDirectory } from '../system/paths.js';
import { sessionFilter } from './session-filter.js';

export interface ReportOptions {
  /** How far back to look, in milliseconds. The default is a day, or with `session` all that is stored. */
  since?: number;
  /** A session's id or name, or a workspace's folder name or path. */
  session?: string;
}

const DAY_MS = 24 * 3600_000;
const MOST_ACTIONS = 50;

/** The supervisor knows which sessions run. If it does not answer, the stored totals are all that is known. */
async function readTotals(): Promise<SessionTotals[]> {
  const { state } = berthPaths();
  const current = await ask('session.totals', {}).catch((error: unknown) => {
    if (!(error instanceof BerthError)) throw error;
  });
  const stored = storedIds(state)
    .flatMap((id) => totalsFile(state, id).peek() ?? [])
    // The machine went down under a session that has no end and that the supervisor does not know.
    .map(({ totals, savedAt }) => (current ? { ...totals, endedAt: totals.endedAt ?? savedAt } : totals));
  return [...new Map([...stored, ...(current ?? [])].map((totals) => [totals.id, totals])).values()];
}

function readActions(): LogEntry[] {
  const { state } = berthPaths();
  return mergeStops([...readLog(state, 'events'), ...readLog(state, 'alerts')].filter(isAction).sort(byTime));
}

function latest(entries: readonly LogEntry[]): Action[] {
  return entries.slice(-MOST_ACTIONS).map(({ time, event, message }) => ({ time, event, message }));
}

/** With a session's whole id, `sessions` has just that one entry. */
export async function readReport({ session, since }: ReportOptions = {}): Promise<Report> {
  if (since !== undefined && !(typeof since === 'number' && since >= 0))
    throw new BerthError('usage', '`since` is how far back to look. Give a number of milliseconds.');
  const periodMs = since ?? (session === undefined ? DAY_MS : undefined);
  const start = periodMs === undefined ? null : new Date(Math.max(0, Date.now() - periodMs)).toISOString();
  const isRecent = (time: string | null): boolean => time === null || start === null || time >= start;

  const all = (await readTotals()).map((totals) => ({ ...totals, session: totals.id }));
  // Sessions that had the same name at different times are all meant.
  const named = new Set(all.flatMap(({ id, name }) => (name !== undefined && name === session ? id : [])));
  const isNamed = (entry: { session?: string }): boolean => named.has(entry.session ?? '');
  const isWanted = named.size > 0 ? isNamed : sessionFilter(session, all);
  if (session !== undefined && !all.some(isWanted)) throw noSession(session, currentDirectory(), 'berth report');
  const actions = readActions();
  const sessions = all
    .filter((one) => isWanted(one) && isRecent(one.endedAt))
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
    .map(({ session: _, ...totals }) => ({
      ...totals,
      actions: latest(actions.filter((one) => one.session === totals.id)),
    }));

  const ids = new Set(sessions.map(({ id }) => id));
  const recent = actions.filter((entry) => isWanted(entry) && isRecent(entry.time));
  const summary: Report['summary'] = {};
  for (const { event } of recent) summary[event] = (summary[event] ?? 0) + 1;
  return { since: start, sessions, actions: latest(recent.filter((entry) => !ids.has(entry.session ?? ''))), summary };
}
