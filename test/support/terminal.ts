import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Box, need, until, which } from './box.js';

interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  columns?: number;
  rows?: number;
}

/** One program in a terminal of its own, under a private tmux server that ends with the test. */
export class Terminal {
  readonly #dir: string;
  readonly #box: Box;
  readonly #env: Record<string, string | undefined>;

  constructor(context: Parameters<typeof need>[0], box: Box, argv: string[], options: Options = {}) {
    need(context, which('tmux'), 'tmux');
    const { env, cwd = box.cwd, columns = 160, rows = 50 } = options;
    this.#box = box;
    this.#dir = mkdtempSync(join(box.root, 't'));
    this.#env = { ...box.env, ...env };
    box.write(join(this.#dir, 'conf'), 'set -g remain-on-exit on\nset -g status off\nset -s escape-time 0\n');
    onTestFinished(() => this.close());
    // Given a single word, tmux would hand it to a shell.
    this.tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, '-c', cwd, 'env', ...argv);
  }

  tmux(...args: string[]): string {
    const own = ['-u', '-S', join(this.#dir, 'socket'), '-f', join(this.#dir, 'conf')];
    const options = { env: this.#env, cwd: this.#box.cwd, encoding: 'utf8' } as const;
    const { status, stdout, stderr } = spawnSync(which('tmux'), [...own, ...args], options);
    if (status !== 0) throw new Error(`tmux ${args[0]} failed: ${stderr}`);
    return stdout;
  }

  get pid(): number {
    return Number(this.tmux('display', '-p', '#{pane_pid}'));
  }

  screen(): string {
    return this.tmux('capture-pane', '-p', '-J');
  }

  /** Waits until the screen shows the text, and returns the screen. */
  async see(wanted: string | RegExp, timeoutMs = 90_000): Promise<string> {
    const shown = () => {
      const screen = this.screen();
      return (typeof wanted === 'string' ? screen.includes(wanted) : wanted.test(screen)) ? screen : '';
    };
    return until(shown, timeoutMs).catch(() => {
      throw new Error(`The terminal never showed ${wanted}:\n${this.screen()}`);
    });
  }

  /** Keys by tmux's names: `Enter`, `C-c`, `Down`, `q`. */
  press(...keys: string[]): void {
    this.tmux('send-keys', ...keys);
  }

  /** Types a line, and sends Enter only once it shows: a UI takes an Enter that comes with the text for a paste. */
  async enter(text: string): Promise<void> {
    const count = () => this.screen().split(text).length;
    const before = count();
    this.tmux('send-keys', '-l', '--', text);
    await until(() => count() > before);
    this.press('Enter');
  }

  /** Waits for the program to end. Gives its exit status, or 128 plus the signal. */
  async exited(timeoutMs = 90_000): Promise<number> {
    const ending = () => {
      // tmux can miss the SIGCHLD. Another child's exit makes it look again.
      if (this.tmux('display', '-p', '#{pane_dead}').startsWith('1')) this.tmux('run-shell', 'true');
      return /\d/.exec(this.tmux('display', '-p', '#{pane_dead_status},#{pane_dead_signal}'))?.input;
    };
    const seen = await until(ending, timeoutMs).catch(() => {
      throw new Error(`The program is still running:\n${this.screen()}`);
    });
    const [status, signal] = seen.trim().split(',');
    return signal ? 128 + Number(signal) : Number(status);
  }

  /** Closes the terminal, as closing its window does. */
  close(): void {
    const socket = join(this.#dir, 'socket');
    if (existsSync(socket)) spawnSync(which('tmux'), ['-S', socket, 'kill-server'], { env: this.#env });
  }
}
