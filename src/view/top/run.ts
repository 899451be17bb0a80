import { type LogEntry, readLog } from '../../base/log/events.js';
import { followLog } from '../../base/log/follow.js';
import { readEnd } from '../../base/log/output-files.js';
import { mergeStops } from '../../reports/actions.js';
import { errorMessage } from '../../system/errors.js';
import { berthPaths } from '../../system/paths.js';
import { painter, plainOutput } from '../format.js';
import { readListing } from '../listing.js';
import { goToPane } from '../panes.js';
import { ORDERS } from '../rows.js';
import type { Order, Row } from '../tree.js';
import { askToKeep, askToStop, type Question } from './actions.js';
import { drawFrame, EVENTS_SHOWN } from './frame.js';
import { Model } from './model.js';
import { Screen } from './screen.js';

export interface TopOptions {
  interval?: number;
  sort: Order;
}

const ANSWER_MS = 5000;
const NOTICE_MS = 5000;
/** More than a screen holds. */
const OUTPUT_BYTES = 64 * 1024;

class Top {
  readonly #model: Model;
  readonly #screen: Screen;
  #wake: () => void = (): void => {};
  #noticeTimer: NodeJS.Timeout | undefined;

  constructor(order: Order) {
    const model = new Model(order);
    const paint = painter();
    this.#model = model;
    this.#screen = new Screen({
      frame: (size): string[] => drawFrame(model, size, paint),
      press: (key): void => {
        this.#press(key);
        this.#screen.draw();
      },
    });
  }

  async #followEvents(): Promise<void> {
    const { state } = berthPaths();
    const add = (entries: LogEntry[]): void => {
      this.#model.events = [...this.#model.events, ...mergeStops(entries)].slice(-EVENTS_SHOWN);
    };
    add(readLog(state, 'events'));
    for await (const batch of followLog(state, ['events'])) add(batch);
  }

  async watch(intervalMs: number): Promise<never> {
    void this.#followEvents();
    for (;;) {
      this.#readOutput();
      try {
        this.#model.update(await readListing(ANSWER_MS), performance.now());
      } catch (error) {
        this.#model.fault = errorMessage(error);
      }
      this.#screen.draw();
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, intervalMs);
      });
    }
  }

  #tell(notice: string): void {
    this.#model.notice = notice;
    this.#screen.draw();
    clearTimeout(this.#noticeTimer);
    if (notice) this.#noticeTimer = setTimeout(() => this.#tell(''), NOTICE_MS);
  }

  async #report(action: Promise<string>): Promise<void> {
    this.#tell(await action.catch(errorMessage));
    this.#wake();
  }

  #press(key: string): void {
    const model = this.#model;
    const { question, selected, helping, output } = model;
    Object.assign(model, { question: undefined, notice: '', helping: false, output: undefined });
    if (question && key.toLowerCase() === 'y') {
      this.#tell(`Working on ${question.subject}`);
      void this.#report(question.act());
    }
    if (question || helping || output) return;
    const page = Math.max(1, this.#screen.size.height >> 1);
    const moves = new Map(
      Object.entries({ up: -1, down: 1, pageup: -page, pagedown: page, home: -Infinity, end: Infinity }),
    );
    model.move(moves.get(key) ?? 0);
    if (key === 'q') process.exit(0);
    else if (key === '?' || key === 'h') model.helping = true;
    else if (key === 'return' || key === 'space') model.toggle();
    else if (key === 'right' || key === 'left') model.toggle(key === 'right');
    else if (key === 'o') this.#reorder();
    else if (key === 'g') this.#goToPane();
    else if (key === 'l') this.#showOutput(selected);
    else if (key === 'k' && selected) this.#ask(askToKeep(selected));
    else if (key === 's' && selected) this.#ask(askToStop(selected));
  }

  #ask(question: Question | string): void {
    if (typeof question === 'string') this.#tell(question);
    else this.#model.question = question;
  }

  #goToPane(): void {
    const session = this.#model.selectedSession;
    if (session) void this.#report(goToPane(session));
    else this.#tell('Select a session to go to its tmux pane.');
  }

  #showOutput(row: Row | undefined): void {
    if (row?.output) this.#model.output = { title: `Output of ${row.name ?? row.text}`, file: row.output, lines: [] };
    else this.#tell('Berth has the output only of brokers, and of what `berth keep -- CMD` started.');
    this.#readOutput();
  }

  #readOutput(): void {
    const { output } = this.#model;
    if (!output) return;
    const text = readEnd(output.file, OUTPUT_BYTES).toString().trimEnd();
    output.lines = text.split(/\r?\n/).map(plainOutput);
  }

  #reorder(): void {
    const orders = Object.keys(ORDERS) as Order[];
    this.#model.order = orders[orders.indexOf(this.#model.order) + 1] ?? 'age';
    this.#model.arrange();
    this.#tell(`Ordered by ${this.#model.order}.`);
  }
}

/** Runs until the user quits. */
export function runTop({ interval = 1000, sort }: TopOptions): Promise<never> {
  return new Top(sort).watch(interval);
}
