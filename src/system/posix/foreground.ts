import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { hangupWasIgnored } from '../inheritance.js';
import type { Ending, ForegroundCommand } from '../interface/commands.js';
import type { Processes } from '../interface/processes.js';
import { transparentShell } from './host.js';

const RELAYED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;

export function runInForeground(
  { argv, env, descriptors, onStart }: ForegroundCommand,
  stat: Processes['stat'],
): Promise<Ending> {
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
    const wasTyped = /INT|QUIT/.test(signal) && stat(process.pid)?.terminal === 'foreground';
    if (!wasTyped) child?.kill(signal);
  };
  for (const signal of RELAYED) process.on(signal, relay);
  return new Promise<Ending>((resolve, reject) => {
    child = spawn(program, args, { env, stdio });
    // An error after the start is a signal that could not be sent.
    child.on('error', (error) => child?.pid === undefined && reject(error));
    child.on('exit', (status, signal) => resolve(signal ?? status ?? 1));
    // A command that has exited already is known only by a start time that nothing has.
    if (child.pid) onStart({ pid: child.pid, start: stat(child.pid)?.start ?? 0 });
  }).finally(() => {
    for (const signal of RELAYED) process.off(signal, relay);
  });
}
