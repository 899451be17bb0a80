import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
/** The package under test: the one installed under BERTH_TEST_PREFIX (CI sets it), else this checkout's build. */
export const PACKAGE = process.env.BERTH_TEST_PREFIX
  ? join(process.env.BERTH_TEST_PREFIX, 'lib/node_modules/berth-supervisor')
  : CHECKOUT;
export const BERTH = join(PACKAGE, 'dist/berth.cjs');
/** Where `.ci/install` puts the real agents, the guests, Wine's Node and programs from conda-forge. */
export const LAB = process.env.BERTH_LAB ?? '/var/cache/berth-lab';
const PATH = [process.env.PATH, join(LAB, 'tools/bin')].join(delimiter);

export interface Outcome {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}
export type Started = ChildProcess & { pid: number; output: Outcome; done: Promise<Outcome> };
interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
}

/** Polls until `check` gives something truthy without throwing, and returns that. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let cause: unknown; ; await sleep(25)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Still not true after ${timeoutMs} ms: ${check}`, { cause });
  }
}

/** For tidying up after a test, when the process may be ending by itself. */
export function dispose(pid: number): void {
  try {
    if (alive(pid)) process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** A zombie counts as gone. */
export function alive(pid: number): boolean {
  if (process.platform !== 'linux') {
    return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
  }
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

export function which(program: string): string | undefined {
  return PATH.split(delimiter)
    .map((dir) => join(dir, program))
    .find(existsSync);
}

/** Skips the test with the reason, except in CI, where a missing prerequisite is a failure. */
export function need(context: { skip: (note: string) => void }, present: unknown, what: string): void {
  if (present) return;
  if (process.env.CI) throw new Error(`CI must provide ${what}`);
  console.warn(`Skipped: needs ${what}`);
  context.skip(`needs ${what}`);
}

/** One user's scratch machine: a home, a Berth home, a working directory and `berth` on PATH. Make it inside a test. */
export class Box {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'b')));
  readonly home = join(this.root, 'home');
  readonly berthHome = join(this.root, 'berth');
  readonly cwd = join(this.root, 'work');
  readonly env: Record<string, string | undefined> = {
    HOME: this.home,
    BERTH_HOME: this.berthHome,
    PATH: [join(this.root, 'bin'), PATH].join(delimiter),
    SHELL: '/bin/bash',
    USER: process.env.USER,
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
  };
  /** The script that `berth` runs here. */
  program = BERTH;
  readonly #children: ChildProcess[] = [];

  constructor() {
    for (const dir of [this.home, this.cwd]) mkdirSync(dir);
    this.install(BERTH);
    onTestFinished(() => this.#close());
  }

  install(program: string): void {
    this.program = program;
    this.write('../bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n`, 0o755);
  }

  /** Relative paths start at the working directory. */
  path(name: string): string {
    return name.startsWith('/') ? name : join(this.cwd, name);
  }

  write(name: string, content: string | Buffer, mode = 0o644): string {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, content, { mode });
    return path;
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  config(toml: string): void {
    this.write(join(this.berthHome, 'config.toml'), toml);
  }

  /** Waits for a file that holds a pid. */
  pid(name: string): Promise<number> {
    return until(() => Number(this.read(name)));
  }

  /** `done` settles on exit, not on the end of output, which a surviving child could hold open. */
  start(argv: string[], { env, cwd = this.cwd, input }: Options = {}): Started {
    const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...this.env, ...env }, detached: true });
    this.#children.push(child);
    const output: Outcome = { status: null, signal: null, stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    child.stdin.on('error', () => {});
    if (input !== undefined) child.stdin.end(input);
    const closed = new Promise((resolve) => child.on('close', resolve));
    const done = new Promise<Outcome>((resolve, reject) => {
      child.on('error', reject).on('exit', async (status, signal) => {
        await Promise.race([closed, sleep(500)]);
        resolve(Object.assign(output, { status, signal }));
      });
    });
    return Object.assign(child as Started, { output, done });
  }

  run(argv: string[], options: Options = {}): Promise<Outcome> {
    return this.start(argv, { input: '', ...options }).done;
  }

  berth(args: string[], options: Options = {}): Promise<Outcome> {
    return this.run([process.execPath, this.program, ...args], options);
  }

  async json(args: string[], options: Options = {}) {
    const { stdout, stderr } = await this.berth([...args, '--json'], options);
    if (!stdout) throw new Error(`berth ${args.join(' ')} printed no JSON: ${stderr}`);
    return JSON.parse(stdout);
  }

  async #close(): Promise<void> {
    for (const child of this.#children) child.kill('SIGKILL');
    if (existsSync(this.berthHome)) await this.berth(['daemon', 'stop']);
  }
}
