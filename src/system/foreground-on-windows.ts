import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ForegroundCommand } from './foreground.js';
import { say } from './printable.js';
import { identify } from './processes.js';
import type { Windows } from './systems.js';

/** For when koffi can't be loaded, as in a 32-bit Node. */
async function runPlain(windows: Windows, argv: string[], env: Record<string, string>): Promise<number> {
  const { file, words } = windows.resolveCommand(argv, env);
  const child = spawn(file, words, { env, stdio: 'inherit', argv0: `"${file}"`, windowsVerbatimArguments: true });
  return (await once(child, 'exit'))[0] ?? 1;
}

/** The console gives Ctrl-C and Ctrl-Break to the agent itself, so there is nothing to relay. */
export async function runOnWindows(
  windows: Windows,
  { argv, env, session, onStart }: ForegroundCommand,
): Promise<number> {
  const signals = ['SIGINT', 'SIGBREAK'];
  const ignore = (): void => {};
  for (const signal of signals) process.on(signal, ignore);
  try {
    if (!identify(process.pid)) return await runPlain(windows, argv, env);
    const { agent, contained, status } = windows.startAgent(argv, env, session);
    if (session && !contained) {
      say('this session could not join a job, so a process that detaches at once may be missed. Run `berth doctor`.');
    }
    onStart(agent);
    return await status;
  } finally {
    for (const signal of signals) process.off(signal, ignore);
  }
}
