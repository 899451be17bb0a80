import type { Action, Report, SessionReport } from '../base/protocol/messages/report.js';
import { formatDuration } from '../base/text/units.js';
import { ACTION_WORDS } from '../reports/actions.js';
import { plural, printable } from '../system/printable.js';
import { folderName, localTime, type Paint, shortPaths, shortSize, type Tone } from './format.js';
import { sum } from './listing.js';
import { type Column, cut, layOut, wrap } from './table.js';

/** Of the actions, an overview of many sessions lists only the latest. */
const ACTIONS_IN_OVERVIEW = 15;

/** The day is given only where it is not today. */
function when(time: string): string {
  const [day = '', clock = ''] = localTime(time).split(' ');
  const isToday = localTime(new Date().toISOString()).startsWith(day);
  return isToday ? clock.slice(0, 5) : `${day.slice(5)} ${clock.slice(0, 5)}`;
}

function ending({ endedAt, status, signal }: SessionReport): string {
  if (endedAt === null) return 'running';
  return signal ?? (status === null ? 'ended' : `exit ${status}`);
}

function toneOf({ endedAt, status, signal }: SessionReport): Tone {
  if (endedAt === null) return 'good';
  return signal || status ? 'bad' : 'plain';
}

const COLUMNS = {
  id: { title: 'ID', cell: ({ id }): string => id },
  command: { title: 'SESSION', cell: ({ text }): string => printable(text) },
  branch: { title: 'BRANCH', hidesEmpty: true, cell: ({ branch }): string => printable(branch ?? '') },
  start: { title: 'START', right: true, cell: ({ startedAt }): string => when(startedAt) },
  ran: { title: 'RAN', right: true, cell: ({ ran }): string => ran },
  end: { title: 'END', cell: ending, tone: toneOf },
  calls: { title: 'CALLS', right: true, cell: ({ calls }): string => String(calls) },
  cpu: { title: 'CPU', right: true, cell: ({ cpuMs }): string => formatDuration(cpuMs) },
  peak: { title: 'PEAK', right: true, cell: ({ peakMemory }): string => (peakMemory ? shortSize(peakMemory) : '') },
} satisfies Record<string, Column<SessionReport & { text: string; ran: string }>>;

/** On a narrow terminal the branch gives way, and then the session's name is cut. */
function table(sessions: readonly SessionReport[], width: number, paint: Paint): string[] {
  const rows = sessions.map((one) => ({
    ...one,
    text: `${folderName(one.workspace)}: ${one.name ?? one.agent}`,
    ran: formatDuration((one.endedAt ? Date.parse(one.endedAt) : Date.now()) - Date.parse(one.startedAt)),
  }));
  const columns = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];
  const { heading, line } = layOut(rows, COLUMNS, { columns, optional: ['branch'], width, isCompact: true });
  return [paint('faint', heading), ...rows.map((row) => line(row, paint))];
}

function summaryLine({ sessions, summary, since }: Report): string {
  const counts = Object.entries(ACTION_WORDS).flatMap(([event, words]) => {
    const count = summary[event as Action['event']];
    return count ? plural(count, ...words) : [];
  });
  const calls = sum(sessions, (one) => one.calls);
  const period = since === null ? '' : ` since ${when(since)}`;
  const done = counts.length > 0 ? `Berth: ${counts.join(', ')}.` : 'Berth had nothing to do.';
  return `${plural(sessions.length, 'session')} and ${plural(calls, 'call')}${period}. ${done}`;
}

/** The lines of `berth report`. `width` is infinite for a pipe. */
export function reportLines(report: Report, width: number, paint: Paint): string[] {
  const { sessions } = report;
  const actions = [
    ...sessions.flatMap(({ id, workspace, actions }) =>
      actions.map((action) => ({ ...action, whose: `${id} ${folderName(workspace)}: ` })),
    ),
    ...report.actions.map((action) => ({ ...action, whose: '' })),
  ].sort((a, b) => a.time.localeCompare(b.time));
  const shown = sessions.length === 1 ? actions : actions.slice(-ACTIONS_IN_OVERVIEW);
  const earlier = actions.length - shown.length;
  return [
    ...(sessions.length > 0 ? [...table(sessions, width, paint), ''] : []),
    ...wrap(summaryLine(report), width).map((line) => paint('strong', line)),
    ...(earlier > 0 ? [paint('faint', cut(`${earlier} earlier, which \`berth report ID\` shows`, width))] : []),
    ...shown.flatMap(({ time, whose, message }) =>
      wrap(printable(`${when(time)} ${whose}${shortPaths(message)}`), width),
    ),
  ];
}
