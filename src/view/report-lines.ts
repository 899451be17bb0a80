import stringWidth from 'string-width';
import type { Action, Report, SessionReport } from '../base/protocol/messages/report.js';
import { formatDuration } from '../base/text/units.js';
import { ACTION_WORDS } from '../reports/actions.js';
import { plural, printable } from '../system/printable.js';
import { folderName, localTime, type Paint, shortPaths, shortSize, type Tone } from './format.js';
import { sum } from './listing.js';
import { cut, pad, wrap } from './table.js';

interface Column {
  title: string;
  right?: boolean;
  cell(session: SessionReport): string;
}

/** Of the actions, an overview of many sessions lists only the latest. */
const ACTIONS_IN_OVERVIEW = 15;
const SHORTEST_NAME = 12;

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

function lasted({ startedAt, endedAt }: SessionReport): string {
  return formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
}

const COLUMNS: readonly Column[] = [
  { title: 'ID', cell: ({ id }): string => id },
  { title: 'SESSION', cell: ({ workspace, name, agent }): string => `${folderName(workspace)}: ${name ?? agent}` },
  { title: 'BRANCH', cell: ({ branch }): string => branch ?? '' },
  { title: 'START', right: true, cell: ({ startedAt }): string => when(startedAt) },
  { title: 'RAN', right: true, cell: lasted },
  { title: 'END', cell: ending },
  { title: 'CALLS', right: true, cell: ({ calls }): string => String(calls) },
  { title: 'CPU', right: true, cell: ({ cpuMs }): string => formatDuration(cpuMs) },
  { title: 'PEAK', right: true, cell: ({ peakMemory }): string => (peakMemory ? shortSize(peakMemory) : '') },
];

/** On a narrow terminal the branch gives way, and then the session's name. */
function table(sessions: readonly SessionReport[], width: number, paint: Paint): string[] {
  const all = COLUMNS.map((column) => {
    const cells = sessions.map((session) => printable(column.cell(session)));
    return { ...column, cells, room: Math.max(...[column.title, ...cells].map((cell) => stringWidth(cell))) };
  });
  let columns = all.filter(({ cells }) => cells.some(Boolean));
  for (const title of ['BRANCH', 'SESSION']) {
    const excess = sum(columns, ({ room }) => room + 1) - 1 - width;
    const column = columns.find((one) => one.title === title);
    if (!column || excess <= 0) continue;
    if (title === 'BRANCH' && column.room - excess < SHORTEST_NAME) columns = columns.filter((one) => one !== column);
    column.room = Math.max(Math.min(column.room, SHORTEST_NAME), column.room - excess);
  }
  const line = (text: (column: (typeof columns)[number]) => string, tone: Tone): string =>
    columns
      .map((column) => {
        const cell = column.right ? text(column).padStart(column.room) : pad(text(column), column.room);
        return column.title === 'END' ? paint(tone, cell) : cell;
      })
      .join(' ')
      .trimEnd();
  const heading = line(({ title }) => title, 'plain');
  return [paint('faint', heading), ...sessions.map((one, row) => line(({ cells }) => cells[row] ?? '', toneOf(one)))];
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
