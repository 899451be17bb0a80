import type { ListedKept } from '../base/protocol/messages/kept.js';
import type { ListedSession } from '../base/protocol/messages/listing.js';
import type { Tone } from './format.js';

export type Order = 'age' | 'memory' | 'idle';

export interface RowOptions {
  /** What goes into a pipe keeps its words and its rows from one release to the next. */
  reader: 'person' | 'program';
  order: Order;
  longIdleMs: number;
  /** Whether to list the session's last few calls that have left nothing running. */
  finished(session: ListedSession): boolean;
  /** How many processes to list under the session or call with this id. With none, servers still get a row. */
  processes(id: string): number;
}

export interface State {
  state: string;
  tone: Tone;
}

/** One line of `ps` or `top`. Its text is not yet safe to print. */
export interface Row {
  kind: 'session' | 'call' | 'process' | 'broker' | 'kept' | 'container' | 'file' | 'rest';
  /** Unique in a listing, and the same from one listing to the next. */
  id: string;
  /** What `berth stop` calls it, if not its id. */
  name?: string;
  pid?: number;
  /** The lines that tie it to its parent. */
  treeLines?: string;
  text: string;
  /** With what `text` leaves out, for the selected row of `top`. */
  fullText?: string;
  /** The start of `text` that tells the row from others. Columns give way before it is cut. */
  essential?: string;
  detail: string;
  /** The file that has its output. */
  output?: string;
  state?: string;
  tone?: Tone;
  /** Of a session's git work tree. */
  branch?: string;
  pane?: string;
  memory?: number;
  cap?: number;
  tasks?: number;
  peakMemory?: number | null;
  peakTasks?: number | null;
  cpuMs?: number;
  /** Of one core, since the listing before. */
  cpuShare?: number;
  ageMs?: number;
  idleMs?: number;
  ports: readonly number[];
  /** The first of the ports that are set aside for a session's work tree. Nothing need listen on it. */
  firstPort?: number;
  /** What stopping it would stop, and how to name that in a question. */
  stop?: { id: string; subject: string; kept?: ListedKept };
  /** The processes that keeping it would keep, with their children. */
  keep?: readonly number[];
}

export interface Branch {
  row: Row;
  children: Branch[];
}

export function flatten(branches: readonly Branch[], indent?: string): Row[] {
  return branches.flatMap(({ row, children }, index) => {
    if (indent === undefined) return [row, ...flatten(children, '')];
    const last = index === branches.length - 1;
    return [
      { ...row, treeLines: `${indent}${last ? '└ ' : '├ '}` },
      ...flatten(children, `${indent}${last ? '  ' : '│ '}`),
    ];
  });
}

const PORTS_IN_A_ROW = 4;

/** A long list of ports would squeeze every other column, so it goes on in rows of its own. */
export function wrapPorts(row: Row): Row[] {
  const { id, ports, treeLines = '' } = row;
  const rows: Row[] = [{ ...row, ports: ports.slice(0, PORTS_IN_A_ROW) }];
  const below = treeLines.replace('├', '│').replace('└', ' ');
  for (let at = PORTS_IN_A_ROW; at < ports.length; at += PORTS_IN_A_ROW) {
    const more = ports.slice(at, at + PORTS_IN_A_ROW);
    rows.push({ kind: 'rest', id: `${id}:${at}`, treeLines: below, text: '', detail: row.detail, ports: more });
  }
  return rows;
}
