import { availableParallelism } from 'node:os';
import type { LogEntry } from '../../base/log/events.js';
import type { Overview, ShownSession } from '../../base/protocol/messages/listing.js';
import { LONG_IDLE_MS, rowsOf } from '../rows.js';
import type { Order, Row } from '../tree.js';
import type { Question } from './actions.js';

const PROCESSES_LISTED = 50;
/** CPU time comes in ticks of 10 ms, so a shorter sample is mostly noise. */
const SHORTEST_SAMPLE_MS = 90;

/** What `top` knows and where its user is. It does no input or output. */
export class Model {
  listing: Overview | undefined;
  rows: Row[] = [];
  events: LogEntry[] = [];
  /** Why the listing is out of date. */
  fault = '';
  /** The answer to the last key. */
  notice = '';
  question: Question | undefined;
  helping = false;
  /** The output that is shown in place of the rows. */
  output: { title: string; file: string; lines: string[] } | undefined;
  /** The first row on the screen. */
  scroll = 0;
  index = 0;
  readonly #open = new Set<string>();
  #sample = { at: 0, cpuMs: new Map<string, number | undefined>() };
  #shares = new Map<string, number>();

  constructor(public order: Order) {}

  get selected(): Row | undefined {
    return this.rows[this.index];
  }

  /** The session that the selected row is, or is listed under. */
  get selectedSession(): ShownSession | undefined {
    const depthOf = (row?: Row): number => row?.treeLines?.length ?? 0;
    let depth = depthOf(this.selected) + 1;
    for (const row of this.rows.slice(0, this.index + 1).reverse()) {
      if (depthOf(row) >= depth) continue;
      if (row.kind === 'session') return this.listing?.sessions.find(({ id }) => id === row.id);
      depth = depthOf(row);
    }
    return undefined;
  }

  update(listing: Overview, now: number): void {
    this.listing = listing;
    this.fault = '';
    const elapsed = now - this.#sample.at;
    if (elapsed >= SHORTEST_SAMPLE_MS) {
      const cpuMs = new Map(this.#rows(listing, () => Number.POSITIVE_INFINITY).map((row) => [row.id, row.cpuMs]));
      this.#shares = new Map();
      for (const [id, after] of cpuMs) {
        const before = this.#sample.cpuMs.get(id);
        if (before === undefined || after === undefined) continue;
        // A process that ends takes its time out of a sum, or hands all of it to its parent at once.
        this.#shares.set(id, Math.min(availableParallelism(), Math.max(0, after - before) / elapsed));
      }
      this.#sample = { at: now, cpuMs };
    }
    this.arrange();
  }

  /** Builds the rows again. The selection follows its row. */
  arrange(): void {
    if (!this.listing) return;
    const id = this.selected?.id;
    const rows = this.#rows(this.listing, (owner) => (this.#open.has(owner) ? PROCESSES_LISTED : 0));
    this.rows = rows.map((row) => ({ ...row, cpuShare: this.#shares.get(row.id) }));
    const found = this.rows.findIndex((row) => row.id === id);
    this.move(found < 0 ? 0 : found - this.index);
  }

  move(by: number): void {
    this.index = Math.max(0, Math.min(this.rows.length - 1, this.index + by));
  }

  /** Shows or hides the processes of the selected session or call. */
  toggle(open?: boolean): void {
    const id = this.selected?.id ?? '';
    if (open ?? !this.#open.has(id)) this.#open.add(id);
    else this.#open.delete(id);
    this.arrange();
  }

  #rows(listing: Overview, processes: (id: string) => number): Row[] {
    const finished = (): boolean => false;
    return rowsOf(listing, { reader: 'person', order: this.order, longIdleMs: LONG_IDLE_MS, finished, processes });
  }
}
