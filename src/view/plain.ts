import { basename } from 'node:path';
import type { Overview } from '../base/protocol/messages/listing.js';
import { formatDuration } from '../base/text/units.js';
import { printable, shellQuote } from '../system/printable.js';
import { alertLine } from './alert-lines.js';
import { painter, plainOutput, shortPath, type Tone } from './format.js';
import { LONG_IDLE_MS, rowsOf } from './rows.js';
import { summarise } from './summary.js';
import { COLUMNS, cut, type Layout, layOut, wrap } from './table.js';
import type { Order } from './tree.js';

export interface PlainOptions {
  all?: boolean;
  wide?: boolean;
  idle?: number;
  sort?: Order;
}

const PROCESSES_LISTED = 6;
/** Of the output of a kept command that has ended. */
const LAST_LINES_SHOWN = 3;

const AT_A_GLANCE: Omit<Layout, 'width'> = {
  columns: ['id', 'command', 'state', 'branch', 'pane', 'memory', 'age', 'ports'],
  optional: ['age', 'memory', 'branch', 'id', 'pane'],
  isCompact: true,
};
/** Programs read these columns from a pipe, so they stay as the first release had them. */
const IN_FULL: Omit<Layout, 'width'> = {
  columns: ['id', 'pid', 'state', 'age', 'cpu', 'memory', 'cap', 'tasks', 'peak', 'ports', 'command'],
  optional: ['tasks', 'cap', 'peak', 'cpu', 'pid', 'ports', 'age', 'state'],
};

/** The lines of `berth ps`. They are few and fitted on a terminal, and whole in a pipe. */
export function plainListing(listing: Overview, { all, wide, idle, sort = 'age' }: PlainOptions = {}): string[] {
  const longIdleMs = idle ?? LONG_IDLE_MS;
  const isFitted = !wide && process.stdout.isTTY;
  const isGlance = isFitted && !all;
  const rows = rowsOf(listing, {
    reader: isFitted ? 'person' : 'program',
    order: sort,
    longIdleMs,
    finished: ({ idleMs }): boolean => !isGlance && (!!all || idleMs < longIdleMs),
    processes: (): number => (all ? Number.POSITIVE_INFINITY : isGlance ? 0 : PROCESSES_LISTED),
  });
  const paint = painter();
  const width = (isFitted && process.stdout.columns) || Number.POSITIVE_INFINITY;
  const paragraph = (tone: Tone, text: string): string[] =>
    wrap(printable(text), width).map((line) => paint(tone, line));
  // The last lines are the ones that stay in sight, and a prompt holds up an agent.
  const alerts = listing.alerts
    .toSorted((a, b) => Number(a.kind === 'needs-you') - Number(b.kind === 'needs-you'))
    .flatMap((alert) => paragraph(...alertLine(alert, listing)));
  const removed = (listing.removedWorkspaces ?? []).flatMap((path) => {
    const next = `Stop what runs for it with \`berth down ${shellQuote(basename(path))}\`.`;
    return paragraph('warning', `${shortPath(path)} has been removed. ${next}`);
  });
  if (rows.length === 0) {
    if (idle !== undefined) return [`No session has been idle for ${formatDuration(idle)}.`];
    return ['No sessions. Start one with `berth run -- CMD`.', ...alerts];
  }
  const table = layOut(rows, COLUMNS, { ...(isGlance ? AT_A_GLANCE : IN_FULL), width });
  const lastOutput = listing.kept.flatMap(({ name, lastLines = [] }) =>
    lastLines
      .slice(-LAST_LINES_SHOWN)
      .map((line) => paint('faint', cut(printable(`${name}> ${plainOutput(line)}`), width))),
  );
  const unused =
    listing.trees.some(({ idleMs }) => idleMs >= longIdleMs) || listing.sessions.some((one) => one.terminalClosed);
  return [
    paint('faint', table.heading),
    ...rows.map((row) => table.line(row, paint)),
    '',
    summarise(listing, longIdleMs),
    ...(unused ? ['Berth never stops a live agent unasked. To end one, run `berth stop ID`.'] : []),
    ...lastOutput,
    ...removed,
    ...alerts,
  ];
}
