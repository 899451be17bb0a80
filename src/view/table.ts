import stringWidth from 'string-width';
import { formatDuration } from '../base/text/units.js';
import { printable } from '../system/printable.js';
import { type Paint, shortSize, type Tone } from './format.js';
import type { Row } from './tree.js';

export interface Column<Item> {
  title: string;
  right?: boolean;
  /** A longer cell is cut. */
  widest?: number;
  /** The column is left out when no row has anything in it. */
  hidesEmpty?: boolean;
  cell(row: Item): string;
  tone?(row: Item): Tone | undefined;
}

/** The least that the command gets before other columns give way. */
const COMMAND_WIDTH = 26;
/** It gets up to this much, so that the names in it stay whole. */
const WIDEST_NAME = 44;
const graphemes = new Intl.Segmenter();

function pressure({ memory = 0, cap = Number.POSITIVE_INFINITY }: Row): Tone | undefined {
  return memory > 0.9 * cap ? 'bad' : memory > 0.7 * cap ? 'warning' : undefined;
}

function maybe(value: number | null | undefined, format: (value: number) => string): string {
  return value === undefined || value === null ? '' : format(value);
}

function portsCell({ ports, firstPort }: Row): string {
  return [ports.join(','), maybe(firstPort, (port) => `${port}+`)].filter(Boolean).join(' ');
}

/** Those of `ps` and `top`. */
export const COLUMNS = {
  id: {
    title: 'ID',
    cell: ({ kind, id, name = '' }): string => (kind === 'session' || kind === 'call' ? id : printable(name)),
  },
  pid: { title: 'PID', right: true, cell: ({ pid }): string => maybe(pid, String) },
  state: { title: 'STATE', cell: ({ state = '' }): string => state, tone: ({ tone }): Tone | undefined => tone },
  branch: { title: 'BRANCH', widest: 18, hidesEmpty: true, cell: ({ branch = '' }): string => printable(branch) },
  pane: { title: 'PANE', hidesEmpty: true, cell: ({ pane = '' }): string => printable(pane) },
  age: { title: 'AGE', right: true, cell: ({ ageMs }): string => maybe(ageMs, formatDuration) },
  cpu: { title: 'CPU', right: true, cell: ({ cpuMs }): string => maybe(cpuMs, formatDuration) },
  load: { title: 'CPU', right: true, cell: (row): string => maybe(row.cpuShare, (one) => `${Math.round(100 * one)}%`) },
  memory: { title: 'MEM', right: true, cell: ({ memory }): string => maybe(memory, shortSize), tone: pressure },
  cap: { title: 'CAP', right: true, cell: ({ cap }): string => maybe(cap, shortSize), tone: (): Tone => 'faint' },
  tasks: { title: 'TASKS', right: true, cell: ({ tasks }): string => maybe(tasks, String) },
  peak: {
    title: 'PEAK',
    right: true,
    cell: ({ peakMemory, peakTasks }): string => maybe(peakMemory, (bytes) => `${shortSize(bytes)}/${peakTasks}`),
  },
  ports: { title: 'PORTS', cell: portsCell, tone: ({ ports }): Tone => (ports.length > 0 ? 'accent' : 'faint') },
  command: {
    title: 'COMMAND',
    cell: ({ treeLines = '', text }): string => treeLines + printable(text),
    tone: ({ kind, tone }): Tone | undefined =>
      kind === 'session' ? 'strong' : kind === 'call' && tone === 'faint' ? tone : undefined,
  },
} satisfies Record<string, Column<Row>>;

export interface Layout<Name extends string = keyof typeof COLUMNS> {
  columns: readonly Name[];
  /** Those that give way on a narrow terminal, the first one first. */
  optional: readonly Name[];
  /** Infinite for a pipe. */
  width: number;
  /** The command takes only the room that it needs, so that the columns after it stay near. */
  isCompact?: boolean;
}

interface Table<Item> {
  heading: string;
  line(row: Item, paint?: Paint): string;
}

/** Cuts text to a number of terminal columns, of which a character may take none, one or two. */
export function cut(text: string, width: number): string {
  if (2 * text.length <= width || stringWidth(text) <= width) return text;
  let [kept, used] = ['', 1];
  for (const { segment } of graphemes.segment(text)) {
    used += stringWidth(segment);
    if (used > width) break;
    kept += segment;
  }
  return width > 0 ? `${kept}…` : '';
}

export function pad(text: string, width: number): string {
  const short = cut(text, width);
  return short + ' '.repeat(Math.max(0, width - stringWidth(short)));
}

/** Breaks a line at spaces, and indents what follows. A word that is longer than a line stays whole. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && stringWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(lines.length > 0 ? `  ${word}` : word);
  }
  return lines;
}

/** Sizes the columns to the rows. The one called `command` takes what is left. */
export function layOut<Item extends Pick<Row, 'text' | 'name' | 'essential' | 'treeLines'>, Name extends string>(
  rows: readonly Item[],
  all: Record<Name | 'command', Column<NoInfer<Item>>>,
  { columns, optional, width, isCompact }: Layout<NoInfer<Name>>,
): Table<Item> {
  const widths = new Map<string, number>();
  for (const name of columns) {
    const { title, cell, hidesEmpty, widest = Number.POSITIVE_INFINITY } = all[name];
    const longest = rows.reduce((most, row) => Math.max(most, stringWidth(cell(row))), 0);
    const natural = Math.max(title.length, Math.min(widest, longest));
    if (longest > 0 || !hidesEmpty) widths.set(name, name === 'command' ? 0 : natural);
  }
  const spare = (): number => width - [...widths.values()].reduce((total, one) => total + one + 1, -1);
  // Without the ID column, the name that `berth stop` takes goes in front of the command.
  const shownAs = (row: Item): Item =>
    row.name && !widths.has('id') ? { ...row, text: `${row.name} · ${row.text}`, essential: row.name } : row;
  const longest = (text: (row: Item) => string): number =>
    rows.reduce((most, row) => Math.max(most, stringWidth(text(shownAs(row)))), 0);
  const mostForCommand = (): number =>
    isCompact ? Math.max(all.command.title.length, longest(all.command.cell)) : Number.POSITIVE_INFINITY;
  const leastForCommand = (): number => {
    const forNames = longest(({ treeLines = '', essential = '' }) => treeLines + essential);
    return Math.min(mostForCommand(), Math.max(COMMAND_WIDTH, Math.min(WIDEST_NAME, forNames)));
  };
  const natural = new Map(widths);
  for (const name of optional) widths.delete(name);
  for (const name of optional.toReversed().filter((one) => natural.has(one))) {
    widths.set(name, natural.get(name) ?? 0);
    if (spare() < leastForCommand()) widths.delete(name);
  }
  widths.set('command', Math.max(0, Math.min(spare(), mostForCommand())));
  const shown = columns.filter((name) => widths.has(name));

  function line(row?: Item, paint?: Paint): string {
    const cells = shown.map((name) => {
      const { title, cell, right, tone } = all[name];
      const [text, room] = [row ? cell(shownAs(row)) : title, widths.get(name) ?? 0];
      const fitted = right ? text.padStart(room) : (name === shown.at(-1) ? cut : pad)(text, room);
      return row && paint ? paint(tone?.(row) ?? 'plain', fitted) : fitted;
    });
    return cells.join(' ');
  }
  return { heading: line(), line };
}
