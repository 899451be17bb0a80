import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { runOnWindows } from './foreground-on-windows.js';
import { hangupWasIgnored } from './inheritance.js';
import { identify, processes } from './processes.js';
import { transparentShell } from './programs.js';
import { windows } from './systems.js';
import type { Identity } from './types.js';

export type Ending = number | NodeJS.Signals;

export interface ForegroundCommand {
  argv: string[];
  env: Record<string, string>;
  /** The descriptors from 3 up that it inherits, where the system has such. */
  descriptors: readonly number[];
  /** The session to put it in, where the system does that as a process is made. */
  session: string | undefined;
  onStart(process: Identity): void;
}

const RELAYED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;

function runOnPosix({ argv, env, descriptors, onStart }: ForegroundCommand): Promise<Ending> {
  const stdio: StdioOptions = ['inherit', 'inherit', 'inherit'];
  for (let fd = 3; fd <= Math.max(...descriptors); fd++) stdio.push(descriptors.includes(fd) ? fd : 'ignore');
  const nohup = hangupWasIgnored();
  // Node can't start a child with a signal ignored.
  const [program = '', ...args] = nohup
    ? [...transparentShell(), '-c', 'trap "" HUP; exec "$@"', 'berth', ...argv]
    : argv;
  let child: ChildProcess | undefined;
  const relay = (signal: NodeJS.Signals): void => {
    // The terminal has given these to the command already.
    const wasTyped = /INT|QUIT/.test(signal) && processes.stat(process.pid)?.terminal === 'foreground';
    if (!wasTyped) child?.kill(signal);
  };
  for (const signal of RELAYED) process.on(signal, relay);
  return new Promise<Ending>((resolve, reject) => {
    child = spawn(program, args, { env, stdio });
    // An error after the start is a signal that could not be sent.
    child.on('error', (error) => child?.pid === undefined && reject(error));
    child.on('exit', (status, signal) => resolve(signal ?? status ?? 1));
    // A command that has exited already is known only by a start time that nothing has.
    if (child.pid) onStart(identify(child.pid) ?? { pid: child.pid, start: 0 });
  }).finally(() => {
    for (const signal of RELAYED) process.off(signal, relay);
  });
}

/** Runs a command on this process's own streams and terminal. It rejects if the command can't be started. */
export function runInForeground(command: ForegroundCommand): Promise<Ending> {
  return windows ? runOnWindows(windows, command) : runOnPosix(command);
}
