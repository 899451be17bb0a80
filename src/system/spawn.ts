import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { windows } from './systems.js';

type Options = Pick<SpawnOptions, 'stdio'> & { env: Record<string, string | undefined>; cwd?: string };

/**
 * Starts a user's command so that it outlives this process and any session around it. It may throw at once. On Windows
 * it can be a `.cmd` launcher, and it is marked, since it can't be born outside its parent's job.
 */
export function spawnDetached(argv: readonly string[], options: Options): ChildProcess {
  const detached = { ...options, detached: true, windowsHide: true };
  if (!windows) return spawn(argv[0] ?? '', argv.slice(1), detached);
  const { file, words } = windows.resolveCommand(argv, options.env, options.cwd);
  const env = { ...options.env, [windows.KEPT_VARIABLE]: '1' };
  return spawn(file, words, { ...detached, env, argv0: `"${file}"`, windowsVerbatimArguments: true });
}
