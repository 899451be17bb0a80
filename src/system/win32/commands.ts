import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { catching } from '../errors.js';
import type { Commands, DetachedOptions, ForegroundCommand } from '../interface/commands.js';
import { say } from '../printable.js';
import { resolveCommand } from './find-command.js';
import { KEPT_VARIABLE, processes } from './processes.js';
import { startAgent } from './start.js';

/** The console gives these to the agent itself, so there is nothing to relay. */
const TYPED_SIGNALS = ['SIGINT', 'SIGBREAK'];
/** The supervisor has no shell to watch it, so each launcher asks after it this often. */
const PING_MS = 5000;

function ignore(): void {}

/** The words of a resolved command are quoted already. */
function verbatim(file: string): { argv0: string; windowsVerbatimArguments: true } {
  return { argv0: `"${file}"`, windowsVerbatimArguments: true };
}

/** For when koffi can't be loaded, as in a 32-bit Node. */
async function runPlain(argv: string[], env: Record<string, string>): Promise<number> {
  const { file, words } = resolveCommand(argv, env);
  return (await once(spawn(file, words, { env, stdio: 'inherit', ...verbatim(file) }), 'exit'))[0] ?? 1;
}

async function runInForeground({ argv, env, session, onStart }: ForegroundCommand): Promise<number> {
  for (const signal of TYPED_SIGNALS) process.on(signal, ignore);
  try {
    if (!processes.stat(process.pid)) return await runPlain(argv, env);
    const { agent, contained, status } = startAgent(argv, env, session);
    if (session && !contained) {
      say('this session could not join a job, so a process that detaches at once may be missed. Run `berth doctor`.');
    }
    onStart(agent);
    return await status;
  } finally {
    for (const signal of TYPED_SIGNALS) process.off(signal, ignore);
  }
}

/** The command is marked, since it can't be born outside its parent's job. */
function spawnDetached(argv: readonly string[], options: DetachedOptions): ChildProcess {
  const { file, words } = resolveCommand(argv, options.env, options.cwd);
  const env = { ...options.env, [KEPT_VARIABLE]: '1' };
  return spawn(file, words, { ...options, env, detached: true, windowsHide: true, ...verbatim(file) });
}

export const commands: Commands = {
  runInForeground,
  // Windows can't replace a process, so this one waits.
  become(path, argv): void {
    for (const signal of TYPED_SIGNALS) process.on(signal, ignore);
    const { status } = spawnSync(path, argv, { stdio: 'inherit' });
    if (status !== null) process.exit(status);
  },
  spawnDetached,
  // Without exec there is no gate: the command runs at once, a moment before it is recorded.
  spawnGated: (argv, { cwd, env, output }) => spawnDetached(argv, { cwd, env, stdio: ['ignore', output, output] }),
  outputOf(argv, env, timeout): string {
    const command = catching(['ENOENT', 'EBATCH', 'E2BIG'], () => resolveCommand(argv, env));
    if (!command) return '';
    const options = { env, timeout, encoding: 'utf8', windowsHide: true, ...verbatim(command.file) } as const;
    return spawnSync(command.file, command.words, options).stdout ?? '';
  },
  wordsForHelper(argv, env, cwd): string[] {
    const { file, words } = resolveCommand(argv, env, cwd);
    return [file, ...words];
  },
  launchFields: (session) => ({ job: `Global\\berth-${session}-0`, ping: PING_MS }),
  closeInheritedDescriptors(): void {},
  // It would only rename the user's console.
  retitle(): void {},
};
