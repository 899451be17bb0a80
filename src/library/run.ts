import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask } from '../base/protocol/connect.js';
import type { SessionReport } from '../base/protocol/messages/report.js';
import { readJson } from '../base/store/files.js';
import { parseRunArguments } from '../launch/arguments.js';
import { BerthError, errorCode } from '../system/errors.js';
import { packagePath } from '../system/package.js';
import { newSessionId } from '../system/tag.js';

type Stdio<Stream> = 'pipe' | 'inherit' | 'ignore' | number | Stream;

/** The first ten are the flags of `berth run`. A size is bytes, or text such as `2G`. */
export interface RunOptions {
  agent?: string;
  name?: string;
  callMemory?: number | string;
  callTasks?: number;
  treeMemory?: number | string;
  treeTasks?: number;
  /** Milliseconds, or text such as `10m`. */
  timeout?: number | string;
  noEnv?: boolean;
  noLinger?: boolean;
  without?: readonly string[];
  cwd?: string;
  /** Added to this process's variables. `undefined` removes one. */
  env?: Record<string, string | undefined>;
  /** The default is `ignore`, since some agents wait for the end of their input. */
  stdin?: Stdio<Readable>;
  /** The default is `pipe`. */
  stdout?: Stdio<Writable>;
  stderr?: Stdio<Writable>;
  /** Stops the session. The promise still resolves to its entry. */
  signal?: AbortSignal;
}

/** It resolves when the session has ended and been cleaned up, whatever its status. */
export interface RunningSession extends Promise<SessionReport> {
  id: string;
  /** Each is null unless its option is `pipe`. */
  stdin: Writable | null;
  stdout: Readable | null;
  stderr: Readable | null;
  /** Stops the session with all that it runs. */
  stop(): Promise<SessionReport>;
}

const UNREAD_BYTES = 16 * 1024 * 1024;
/** What outlives the session can hold its output open. */
const LAST_OUTPUT_MS = 500;
const STOP_MS = 120_000;
const OPEN_MS = 10_000;

function flagsFor(options: RunOptions): string[] {
  const { agent, name, callMemory, callTasks, treeMemory, treeTasks, timeout, noEnv, noLinger, without = [] } = options;
  const caps = {
    'call-memory': callMemory,
    'call-tasks': callTasks,
    'tree-memory': treeMemory,
    'tree-tasks': treeTasks,
  };
  const values = { agent, name, ...caps, timeout: typeof timeout === 'number' ? `${timeout}ms` : timeout };
  return [
    ...Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`)),
    ...without.map((variable) => `--without=${variable}`),
    ...(noEnv ? ['--no-env'] : []),
    ...(noLinger ? ['--no-linger'] : []),
  ];
}

/** Output that nobody reads must not hold the command up, so it is dropped once a good deal has piled up. */
function connectOutput(source: Readable | null, wanted: Stdio<Writable>): Readable | null {
  if (typeof wanted === 'object') source?.pipe(wanted, { end: false });
  if (!source || typeof wanted === 'object') return null;
  const output = source.pipe(new PassThrough({ readableHighWaterMark: UNREAD_BYTES }));
  source.on('pause', () => output.readableLength >= UNREAD_BYTES && output.readableFlowing === null && output.resume());
  return output;
}

async function awaitEntry(launcher: ChildProcess, file: string): Promise<SessionReport> {
  const closed = new Promise((settle) => launcher.on('close', settle));
  const [status, signal] = await once(launcher, 'exit').catch((error: unknown) => {
    throw new BerthError(
      'spawn',
      `\`berth run\` could not be started (${errorCode(error)}). Check that \`cwd\` exists.`,
    );
  });
  await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
  for (const stream of launcher.stdio) (stream as Socket | null)?.unref();
  const entry = readJson<SessionReport>(file);
  if (entry) return entry;
  throw new BerthError(
    'failed',
    `\`berth run\` ended with ${signal ?? status} and left no report. See its standard error.`,
  );
}

/** Runs an agent, or any command, as a session. It throws at once if an option is not valid. */
export function run(argv: readonly string[], options: RunOptions = {}): RunningSession {
  const { cwd, env, signal, stdin = 'ignore', stdout = 'pipe', stderr = 'pipe' } = options;
  if (!Array.isArray(argv)) throw new BerthError('usage', 'run() takes no shell line. Give a list of words.');
  const words = [...flagsFor(options), '--', ...argv];
  parseRunArguments(words);
  signal?.throwIfAborted();
  const id = newSessionId();
  const folder = mkdtempSync(join(tmpdir(), 'berth-run-'));
  const file = join(folder, 'report.json');
  const launcher = spawn(process.execPath, [packagePath('dist', 'berth.cjs'), 'run', `--report=${file}`, ...words], {
    cwd,
    // opencode takes its directory from PWD.
    env: { ...process.env, ...(cwd && { PWD: resolve(cwd) }), ...env, BERTH_RUN_ID: id },
    stdio: [stdin, stdout, stderr].map((one) => (typeof one === 'object' ? 'pipe' : one)),
    windowsHide: true,
  });
  // A command need not read its input.
  launcher.stdin?.on('error', () => {});
  if (typeof stdin === 'object' && launcher.stdin) stdin.pipe(launcher.stdin);

  let hasEnded = false;
  async function stopSession(): Promise<void> {
    // The launcher may have yet to open the session.
    for (const deadline = Date.now() + OPEN_MS; !hasEnded && Date.now() < deadline; await sleep(50)) {
      const failure = await ask('session.stop', { id }, { timeoutMs: STOP_MS }).then(() => undefined, errorCode);
      if (failure === undefined) return;
      if (failure !== 'not-found') break;
    }
    launcher.kill();
  }
  signal?.addEventListener('abort', stopSession);
  const entry = awaitEntry(launcher, file).finally(() => {
    hasEnded = true;
    signal?.removeEventListener('abort', stopSession);
    rmSync(folder, { recursive: true, force: true });
  });
  return Object.assign(entry, {
    id,
    stdin: stdin === 'pipe' ? launcher.stdin : null,
    stdout: connectOutput(launcher.stdout, stdout),
    stderr: connectOutput(launcher.stderr, stderr),
    stop: (): Promise<SessionReport> => stopSession().then(() => entry),
  });
}
