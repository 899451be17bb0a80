import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Launch } from '../agents/adapter.js';
import { hangupWasIgnored } from '../platform/inheritance.js';
import { identify } from '../platform/processes.js';
import { windows } from '../platform/systems.js';
import type { Identity } from '../platform/types.js';
import { errorCode } from '../text/errors.js';
import { say } from '../text/printable.js';
import { runOnWindows } from './agent-on-windows.js';
import { relaySignals } from './signals.js';

export type Ending = number | NodeJS.Signals;

const REMEDIES: Record<string, string> = {
  E2BIG: 'Shorten its arguments or environment.',
  EBATCH: "A batch file can't take an argument with a line break, so give that text on standard input.",
};

function explainFailure(program: string, error: unknown): number {
  const code = errorCode(error);
  if (code === 'ENOENT') say(`${program}: command not found. Check the name, or run \`berth env explain PATH\`.`);
  else say(`${program}: can't be run (${code}). ${REMEDIES[code ?? ''] ?? 'Check that it is an executable file.'}`);
  return code === 'ENOENT' ? 127 : 126;
}

/** Runs the agent on this process's own streams and terminal. */
export function runAgent(
  launch: Launch,
  descriptors: readonly number[],
  onStart: (agent: Identity) => void,
): Promise<Ending> {
  const { argv, env } = launch;
  if (windows) {
    return runOnWindows(windows, launch, onStart).catch((error: unknown) => explainFailure(argv[0] ?? '', error));
  }
  const stdio: StdioOptions = ['inherit', 'inherit', 'inherit'];
  for (let fd = 3; fd <= Math.max(...descriptors); fd++) stdio.push(descriptors.includes(fd) ? fd : 'ignore');
  const nohup = hangupWasIgnored();
  // Node can't start a child with a signal ignored.
  const [program = '', ...args] = nohup ? ['/bin/sh', '-c', 'trap "" HUP; exec "$@"', 'berth', ...argv] : argv;
  if (nohup) process.on('SIGHUP', () => {});
  let child: ChildProcess | undefined;
  const stopRelaying = relaySignals(() => child);
  return new Promise<Ending>((resolve, reject) => {
    child = spawn(program, args, { env, stdio });
    // An error after the start is a signal that could not be sent.
    child.on('error', (error) => child?.pid === undefined && reject(error));
    child.on('exit', (status, signal) => resolve(signal ?? status ?? 1));
    // A command that has exited already is known only by a start time that nothing has.
    if (child.pid) onStart(identify(child.pid) ?? { pid: child.pid, start: 0 });
  })
    .catch((error: unknown) => explainFailure(program, error))
    .finally(stopRelaying);
}

/** Ends this process as the agent ended, so that a shell or a parent sees no difference. */
export function exitAs(ending: Ending): never {
  // A core dump of this process would replace the agent's.
  const dumpsCore = /^SIG(QUIT|ILL|TRAP|ABRT|BUS|FPE|SEGV|SYS|XCPU|XFSZ)$/;
  if (typeof ending === 'string' && !dumpsCore.test(ending)) {
    // Node ignores or handles some signals itself until a listener has come and gone.
    if (ending !== 'SIGKILL') process.on(ending, () => {}).removeAllListeners(ending);
    process.kill(process.pid, ending);
  }
  process.exit(typeof ending === 'number' ? ending : 128 + constants.signals[ending]);
}
