// Starts the processes whose truth is known. Each ends when its input does, so none outlives the process that tests.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { HELPER_NAME } from '../anchor.js';
import { bestEffort } from '../errors.js';
import type { System } from '../interface/system.js';
import { packagePath } from '../package.js';
import { reservedId } from '../tag.js';
import type { Tag } from '../types.js';
import type { Answer, Request } from './requests.js';

/** No session has this id, so no supervisor claims these processes. */
export const MARK: Tag = { session: reservedId(4), call: 7 };
export const SHARED_BYTES: number = 2 ** 23;
const WORKERS = 4;
/** A machine that is too busy to answer by then has shown nothing about its readings. */
const PATIENCE_MS = 30_000;

// The shell waits to be marked, holds a call's folder open as a call does, and orphans the command. It then fills a
// variable and forks workers, which share that memory. At the end it wakes whatever the test has left paused.
const FAMILY = `trap '' HUP; read -r _ || exit; exec 9<"$CALLS"; ("$@" <&3 &)
held=x; n=1; while [ $n -lt ${SHARED_BYTES} ]; do held=$held$held; n=$((n * 2)); done
for _ in ${'w '.repeat(WORKERS)}; do (read -r _ <&4) & echo $!; done
read -r _; kill -s CONT 0; wait`;

export interface Subject extends Answer {
  argv: string[];
  /** The wall-clock times between which it started. */
  startedBetween: [number, number];
  /** It has the file open for writing, and listens at the socket. */
  file: string;
  socket: string;
  /** The process that was started directly: the shell, or where there is none the subject itself. */
  child: number;
  /** The shell's forked workers. */
  workers: number[];
  /** Whether the system accepted a tag for it. */
  isTagged: boolean;
  ask(request: Request): Promise<Answer>;
}

/** It says that the test could not be made, which is not a failure of any reading. */
export class NoAnswer extends Error {}

function lineReader(output: Readable): () => Promise<string> {
  const lines = createInterface(output.on('error', () => {}))[Symbol.asyncIterator]();
  return async () => {
    const deadline = once(AbortSignal.timeout(PATIENCE_MS), 'abort').then(() => undefined);
    const line = await Promise.race([lines.next(), deadline]);
    if (!line || line.done) throw new NoAnswer(`its known process ${line ? 'ended early' : 'did not answer in time'}`);
    return line.value;
  };
}

/** Marks the child as a session's first process is marked. It returns what undoes that, if it did. */
function mark({ processes, resources: { kernelLimits } }: System, pid: number): (() => void) | undefined {
  const child = processes.stat(pid);
  if (!child) return undefined;
  if (kernelLimits.kind !== 'jobs') return processes.setTag(child, MARK) ? (): void => {} : undefined;
  const job = kernelLimits.jobObjects.Job.open(MARK);
  job?.add(child);
  return () => job?.close();
}

async function end(child: ChildProcess): Promise<void> {
  const hasEnded = child.pid === undefined || child.exitCode !== null || child.signalCode !== null;
  for (const input of [0, 3, 4]) child.stdio[input]?.destroy();
  if (!hasEnded) await once(child, 'exit', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {});
  child.stdout?.destroy();
}

export async function withSubject<T>(system: System, use: (subject: Subject) => Promise<T>): Promise<T> {
  const { runsShellScripts: hasShell, systemPath } = system.host;
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'berth-')));
  const calls = join(folder, 'sessions', MARK.session, 'calls');
  const [file, socket] = [join(folder, 'written'), system.localSockets.socketAddress(folder, 'test')];
  const argv = [process.execPath, packagePath('dist', 'self-test.cjs'), HELPER_NAME, folder, file, socket];
  const env = { PATH: systemPath, ELECTRON_RUN_AS_NODE: '1', BERTH_SESSION: MARK.session, CALLS: calls };
  const [program = '', ...args] = hasShell ? ['/bin/sh', '-c', FAMILY, HELPER_NAME, ...argv] : argv;
  let child: ChildProcess | undefined;
  let unmark: (() => void) | undefined;
  try {
    mkdirSync(calls, { recursive: true });
    const before = Date.now();
    const stdio = ['pipe', 'pipe', 'ignore', ...(hasShell ? (['pipe', 'pipe'] as const) : [])] as const;
    child = spawn(program, args, { cwd: '/', env, detached: true, windowsHide: true, stdio: [...stdio] });
    await once(child, 'spawn');
    for (const stream of child.stdio) stream?.on('error', () => {});
    const { pid = 0, stdin, stdout } = child;
    const input = (hasShell ? child.stdio[3] : stdin) as Writable;
    const nextLine = lineReader(stdout as Readable);
    const ask = async (request: Request): Promise<Answer> => {
      input.write(`${request}\n`);
      return JSON.parse(await nextLine());
    };
    unmark = bestEffort([], () => mark(system, pid));
    const workers: number[] = [];
    if (hasShell) stdin?.write('\n');
    while (hasShell && workers.length < WORKERS) workers.push(Number(await nextLine()));
    const answer = await ask('answer');
    const startedBetween: Subject['startedBetween'] = [before, Date.now()];
    return await use({ ...answer, argv, startedBetween, file, socket, child: pid, workers, isTagged: !!unmark, ask });
  } finally {
    if (child) await end(child);
    unmark?.();
    bestEffort(['EBUSY', 'EPERM', 'ENOTEMPTY'], () => rmSync(folder, { recursive: true, force: true }));
  }
}
