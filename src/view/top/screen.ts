import { writeSync } from 'node:fs';
import { emitKeypressEvents, type Key } from 'node:readline';
import { createLogUpdate } from 'log-update';
import { bestEffort } from '../../system/errors.js';

// The alternate screen, with no cursor and no wrapping: terminals disagree on how wide some characters are.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l';
const CLEAR = '\x1b[H\x1b[2J';

export interface Size {
  width: number;
  height: number;
}

interface Handlers {
  /** Exactly `height` lines, none of them wider than `width`. */
  frame(size: Size): string[];
  /** A character, a name such as `up`, or `ctrl-` and a letter. */
  press(key: string): void;
}

/** The whole terminal, which is given back as it was however the program ends. */
export class Screen {
  #update = createLogUpdate(process.stdout, { showCursor: true });

  constructor(private readonly handlers: Handlers) {
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', (text: string | undefined, key: Key) => this.#press(text, key));
    for (const stream of [process.stdin, process.stdout]) stream.on('error', () => process.exit(0));
    process.stdin.on('end', () => process.exit(0));
    process.stdout.on('resize', () => this.#repaint());
    process.on('exit', () => this.#leave()).on('SIGCONT', () => this.#enter());
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.once(signal, () => {
        this.#leave();
        process.kill(process.pid, signal);
      });
    }
    this.#enter();
  }

  /** Less the last row, where the cursor rests, and the last column, which erasing to the end of a line would take. */
  get size(): Size {
    return { width: (process.stdout.columns || 80) - 1, height: (process.stdout.rows || 24) - 1 };
  }

  draw(): void {
    // log-update miscounts the rows of a change that ends in an empty line.
    this.#update(
      this.handlers
        .frame(this.size)
        .map((line) => line || ' ')
        .join('\n'),
    );
  }

  #repaint(): void {
    this.#update.done();
    process.stdout.write(CLEAR);
    this.draw();
  }

  #enter(): void {
    // A shell resets the terminal when its job is stopped, and Node skips a mode that it takes to be set.
    process.stdin.setRawMode(false).setRawMode(true);
    process.stdout.write(ENTER);
    this.#repaint();
  }

  #leave(): void {
    // The terminal may have been closed.
    bestEffort(['EIO', 'EAGAIN'], () => writeSync(1, LEAVE));
    bestEffort(['EIO'], () => process.stdin.setRawMode(false));
  }

  #press(text: string | undefined, { name = '', ctrl }: Key): void {
    const key = ctrl ? `ctrl-${name}` : text && /^[!-~]$/.test(text) ? text : name;
    if (key === 'ctrl-c') process.exit(0);
    if (key === 'ctrl-l') this.#repaint();
    else if (key === 'ctrl-z') this.#suspend();
    else this.handlers.press(key);
  }

  #suspend(): void {
    this.#leave();
    // Where there is no job control the signal is refused or dropped, and no SIGCONT follows.
    bestEffort(['EPERM', 'ENOSYS'], () => process.kill(0, 'SIGTSTP'));
    this.#enter();
  }
}
