import type { LogEntry } from '../../base/log/events.js';
import { formatDuration } from '../../base/text/units.js';
import { printable } from '../../system/printable.js';
import { type Paint, shortPaths, type Tone } from '../format.js';
import { placeOf } from '../log-lines.js';
import { LONG_IDLE_MS } from '../rows.js';
import { summarise, whoWaits } from '../summary.js';
import { cut, layOut, pad } from '../table.js';
import type { Model } from './model.js';
import type { Size } from './screen.js';

export const EVENTS_SHOWN = 4;
const SMALLEST: Size = { width: 24, height: 4 };
/** The title, the heading, the selected row's three lines, the rule above the events, and the keys. */
const FIXED_LINES = 7;
const KEYS = '↑↓ select  enter processes  s stop  k keep  o order  ? help  q quit';
const HELP = [
  '↑ ↓ PgUp PgDn Home End   select a row',
  'Enter → ←                show or hide its processes',
  's                        stop the session, call, broker, container or kept process, after a question',
  'k                        keep it, so that it outlives its session, after a question',
  'o                        order the trees by age, memory or idle time',
  'q                        quit',
  '',
  'An agent that "needs you" is at a permission prompt or a question.',
  'A call that is "waiting" or "paused" goes on by itself when there is room.',
  "A port with a + is the first of the ten that are the work tree's own.",
  'MEM, CPU and TASKS include all that is below a row.',
  "CAP is a call's memory cap, or a tree's ceiling.",
  `IDLE marks a session that has done nothing for ${formatDuration(LONG_IDLE_MS)}.`,
];
const EVENT_TONES: Record<string, Tone> = { capped: 'bad', problem: 'warning' };

function listLines(model: Model, { width, height }: Size, paint: Paint): string[] {
  const { rows, index } = model;
  if (rows.length === 0)
    return model.listing ? ['', cut('No sessions. Start one with `berth run -- CMD`.', width)] : [];
  const table = layOut(rows, {
    columns: ['id', 'command', 'state', 'branch', 'pane', 'memory', 'cap', 'load', 'tasks', 'age', 'ports'],
    optional: ['id', 'tasks', 'age', 'cap', 'load', 'memory', 'branch', 'pane', 'ports', 'state'],
    width: width - 2,
  });
  const room = height - 1;
  model.scroll = Math.max(0, index - room + 1, Math.min(model.scroll, index, rows.length - room));
  const lines = rows.slice(model.scroll, model.scroll + room).map((row) => {
    if (row !== model.selected) return `  ${table.line(row, paint)}`;
    return paint('selected', pad(`> ${table.line(row, (_, text) => text)}`, width));
  });
  return [paint('faint', `  ${table.heading}`), ...lines];
}

function eventText(entry: LogEntry): string {
  const { time, message } = entry;
  return [new Date(time).toTimeString().slice(0, 5), placeOf(entry) ?? entry.session, shortPaths(message)]
    .filter(Boolean)
    .join(' ');
}

/** The question comes before what it names, so that a long command can't push it off the line. */
function prompt({ question, fault, notice }: Model): [Tone, string] {
  if (question) return ['bad', `${question.verb}? y/n  ${question.subject}`];
  if (notice) return ['warning', notice];
  return fault ? ['bad', `Not up to date: ${fault}`] : ['faint', KEYS];
}

/** Exactly `height` lines, none of them wider than `width`. */
export function drawFrame(model: Model, { width, height }: Size, paint: Paint): string[] {
  const line = (tone: Tone, text: string): string => paint(tone, cut(printable(text), width));
  const fill = (lines: string[], count: number): string[] => Array.from({ length: count }, (_, at) => lines[at] ?? '');
  if (width < SMALLEST.width || height < SMALLEST.height) return fill([line('plain', 'Too small')], height);

  const { listing, rows, selected } = model;
  // The events give way before the rows have to scroll.
  const roomForEvents = height >= 16 ? height - FIXED_LINES - rows.length : 0;
  const events = roomForEvents > 0 ? model.events.slice(-roomForEvents) : [];
  const foot = [
    ...(height >= 10
      ? [line('faint', '─'.repeat(width)), line('plain', selected?.text ?? ''), line('faint', selected?.detail ?? '')]
      : []),
    ...(events.length > 0 ? [line('faint', '── recent events '.padEnd(width, '─'))] : []),
    ...events.map((entry) => line(EVENT_TONES[entry.event] ?? 'plain', eventText(entry))),
    line(...prompt(model)),
  ];
  const room = height - 1 - foot.length;
  const body = model.helping
    ? HELP.map((text) => line('plain', text))
    : listLines(model, { width, height: room }, paint);
  const place = rows.length >= room ? ` (row ${model.index + 1} of ${rows.length})` : '';
  const waiting = listing && whoWaits(listing);
  const title = listing ? `berth: ${summarise(listing, LONG_IDLE_MS)}${place}` : 'berth: waiting for the supervisor';
  return [line('strong', waiting ? `${title}. ${waiting}` : title), ...fill(body, room), ...foot];
}
