import type { Overview } from '../client/messages/listing.js';
import { formatDuration } from '../text/units.js';
import { painter } from './format.js';
import { LONG_IDLE_MS, type Order, rowsOf, summarise } from './rows.js';
import { layOut } from './table.js';

export interface PlainOptions {
  all?: boolean;
  wide?: boolean;
  idle?: number;
  sort?: Order;
}

const PROCESSES_LISTED = 6;

/** The lines of `berth ps`. They are fitted to a terminal, and whole in a pipe. */
export function plainListing(listing: Overview, { all, wide, idle, sort = 'age' }: PlainOptions = {}): string[] {
  const longIdleMs = idle ?? LONG_IDLE_MS;
  const rows = rowsOf(listing, {
    order: sort,
    longIdleMs,
    finished: ({ idleMs }): boolean => !!all || idleMs < longIdleMs,
    processes: (): number => (all ? Number.POSITIVE_INFINITY : PROCESSES_LISTED),
  });
  if (rows.length === 0) {
    if (idle !== undefined) return [`No session has been idle for ${formatDuration(idle)}.`];
    return ['No sessions. Start one with `berth run -- CMD`.'];
  }
  const paint = painter();
  const table = layOut(rows, {
    columns: ['id', 'pid', 'state', 'age', 'cpu', 'memory', 'cap', 'tasks', 'peak', 'ports', 'command'],
    optional: ['tasks', 'cap', 'peak', 'cpu', 'pid', 'ports', 'age', 'state'],
    width: (!wide && process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY,
  });
  const unused =
    listing.trees.some(({ idleMs }) => idleMs >= longIdleMs) || listing.sessions.some((one) => one.terminalClosed);
  return [
    paint('faint', table.heading),
    ...rows.map((row) => table.line(row, paint)),
    '',
    summarise(listing, longIdleMs),
    ...(unused ? ['Berth never stops a live agent unasked. To end one, run `berth stop ID`.'] : []),
  ];
}
