import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Launch, Variables } from '../agents/adapter.js';
import { identify } from '../platform/processes.js';
import type { Windows } from '../platform/systems.js';
import type { Identity } from '../platform/types.js';
import { say } from '../text/printable.js';

/** For when koffi can't be loaded, as in a 32-bit Node. */
async function runPlain(windows: Windows, argv: string[], env: Variables): Promise<number> {
  const { file, words } = windows.resolveCommand(argv, env);
  const child = spawn(file, words, { env, stdio: 'inherit', argv0: `"${file}"`, windowsVerbatimArguments: true });
  return (await once(child, 'exit'))[0] ?? 1;
}

/** The console gives Ctrl-C and Ctrl-Break to the agent itself, so there is nothing to relay. */
export async function runOnWindows(
  windows: Windows,
  { argv, env, directory }: Launch,
  onStart: (agent: Identity) => void,
): Promise<number> {
  const signals = ['SIGINT', 'SIGBREAK'];
  const ignore = (): void => {};
  for (const signal of signals) process.on(signal, ignore);
  try {
    if (!identify(process.pid)) return await runPlain(windows, argv, env);
    // Without a directory there is no session, and the variable is an outer one's.
    const session = directory ? env.BERTH_SESSION : undefined;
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
