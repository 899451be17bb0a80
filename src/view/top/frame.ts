import type { LogEntry } from '../../base/log/events.js';
import type { Overview } from '../../base/protocol/messages/listing.js';
import { formatDuration } from '../../base/text/units.js';
import { printable } from '../../system/printable.js';
import { alertLine } from '../alert-lines.js';
import { type Paint, shortPaths, type Tone } from '../format.js';
import { placeOf } from '../log-lines.js';
import { LONG_IDLE_MS } from '../rows.js';
import { summarise, whoWaits } from '../summary.js';
import { COLUMNS, cut, layOut, pad, wrap } from '../table.js';
import type { Model } from './model.js';
import type { Size } from './screen.js';

export const EVENTS_SHOWN = 4;
const SMALLEST: Size = { width: 24, height: 4 };
/** The title, the heading, the selected row's three lines, the rule above the events, and the keys. */
const FIXED_LINES = 7;
const KEYS = '↑↓ select  enter processes  s stop  k keep  g pane  l output  ? help  q quit';
const HELP = [
  '↑ ↓ PgUp PgDn Home End   select a row',
  'Enter → ←                show or hide its processes',
  's                        stop it, after a question',
  'k                        let it outlive its session, after a question',
  "g                        go to the agent's tmux pane",
  'l                        show the output of a kept command or a broker',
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
  const table = layOut(rows, COLUMNS, {
    columns: ['id', 'command', 'state', 'branch', 'pane', 'memory', 'cap', 'load', 'tasks', 'age', 'ports'],
    optional: ['id', 'tasks', 'age', 'cap', 'load', 'memory', 'branch', 'pane', 'ports', 'state'],
    width: width - 2,
  });
  const room = height - 1;
  model.scroll = Math.max(0, index - room + 1, Math.min(model.scroll, index, rows.length - room));
  const lines = rows.slice(model.scroll, model.scroll + room).map((row) => {
    if (row !== model.selected) return `  ${table.line(row, paint)}`;
    return paint('selected', pad(`> ${table.line(row)}`, width));
  });
  return [paint('faint', `  ${table.heading}`), ...lines];
}

/** Alerts take up to a third of the screen, and are wrapped so that the remedy shows. The title names the prompts. */
function alertLines(listing: Overview, { width, height }: Size): [Tone, string][] {
  const alerts = listing.alerts.filter(({ kind }) => kind !== 'needs-you');
  const lines: [Tone, string][] = [];
  let shown = 0;
  for (const [tone, text] of alerts.map((alert) => alertLine(alert, listing))) {
    const wrapped = wrap(printable(text), width);
    if (lines.length + wrapped.length >= height / 3) break;
    lines.push(...wrapped.map((one): [Tone, string] => [tone, one]));
    shown++;
  }
  if (alerts.length === 0 || height < 10) return [];
  const heading = shown < alerts.length ? `${shown} of ${alerts.length} alerts: \`berth ps\` has all` : 'alerts';
  return [['faint', `── ${heading} `.padEnd(width, '─')], ...lines];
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

/** Who waits matters more than the totals, which give way on a narrow terminal. */
function withWaiting(title: string, waiting: string, width: number): string {
  const whole = `${title}. ${waiting}`;
  return cut(whole, width) === whole ? whole : `${title.split(',', 1)[0]}. ${waiting}`;
}

/** Exactly `height` lines, none of them wider than `width`. */
export function drawFrame(model: Model, { width, height }: Size, paint: Paint): string[] {
  const line = (tone: Tone, text: string): string => paint(tone, cut(printable(text), width));
  const fill = (lines: string[], count: number): string[] => Array.from({ length: count }, (_, at) => lines[at] ?? '');
  if (width < SMALLEST.width || height < SMALLEST.height) return fill([line('plain', 'Too small')], height);

  const { listing, rows, selected } = model;
  if (model.helping || model.output) {
    const { title, lines } = model.output ?? { title: 'Keys', lines: HELP.slice(0, height - 2) };
    const shown = lines.slice(2 - height).map((text) => line('plain', text));
    return [line('strong', title), ...fill(shown, height - 2), line('faint', 'any key goes back')];
  }
  const alerts = listing ? alertLines(listing, { width, height }).map((alert) => line(...alert)) : [];
  // The events give way before the rows have to scroll.
  const roomForEvents = height >= 16 ? height - FIXED_LINES - rows.length - alerts.length : 0;
  const events = roomForEvents > 0 ? model.events.slice(-roomForEvents) : [];
  const foot = [
    ...(height >= 10
      ? [
          line('faint', '─'.repeat(width)),
          line('plain', selected?.fullText ?? selected?.text ?? ''),
          line('faint', selected?.detail ?? ''),
        ]
      : []),
    ...alerts,
    ...(events.length > 0 ? [line('faint', '── recent events '.padEnd(width, '─'))] : []),
    ...events.map((entry) => line(EVENT_TONES[entry.event] ?? 'plain', eventText(entry))),
    line(...prompt(model)),
  ];
  const room = height - 1 - foot.length;
  const body = listLines(model, { width, height: room }, paint);
  const place = rows.length >= room ? ` (row ${model.index + 1} of ${rows.length})` : '';
  const waiting = listing && whoWaits(listing);
  const title = listing ? `berth: ${summarise(listing, LONG_IDLE_MS)}${place}` : 'berth: waiting for the supervisor';
  return [line('strong', waiting ? withWaiting(title, waiting, width) : title), ...fill(body, room), ...foot];
}
