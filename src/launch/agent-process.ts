import { constants } from 'node:os';
import type { Launch } from '../agents/adapter.js';
import { type Ending, runInForeground } from '../platform/foreground.js';
import type { Identity } from '../platform/types.js';
import { markStarted } from '../setup/past-launchers.js';
import { errorCode } from '../text/errors.js';
import { say } from '../text/printable.js';
import { relaySignals } from './signals.js';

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
  const { argv, directory } = launch;
  const [program = ''] = argv;
  const env = markStarted(program, launch.env);
  // Without a directory there is no session, and the variable is an outer one's.
  const session = directory ? env.BERTH_SESSION : undefined;
  return runInForeground({ argv, env, descriptors, session, onStart, relaySignals }).catch((error: unknown) =>
    explainFailure(program, error),
  );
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
