import { type SpawnOptionsWithoutStdio, spawn } from 'node:child_process';
import { HELPER_NAME } from '../../system/anchor.js';
import { bestEffort } from '../../system/errors.js';
import { systemPath } from '../../system/host.js';
import { type Paths, packagePath } from '../../system/paths.js';

// The work of these processes is small, so they trade speed of collection for memory. V8's own collection while idle
// would cost the supervisor more than a minute of watching does, and it trims its heap itself.
const COLLECTOR_FLAGS = ['--optimize-for-size', '--max-semi-space-size=1', '--expose-gc', '--no-memory-reducer'];
// A pass mostly waits for the kernel. The optimising compiler and V8's threads would cost it more time than they save,
// and a seventh of the supervisor's memory.
const NODE_FLAGS = [...COLLECTOR_FLAGS, '--no-opt', '--single-threaded', '--no-warnings'];

/** Node's arguments for one of Berth's background programs in dist/. */
export function helperArguments(bundle: string): string[] {
  return [...NODE_FLAGS, packagePath('dist', bundle), HELPER_NAME];
}

/** Nothing of the caller's environment goes along: a background program outlives its caller and serves others. */
export function helperOptions(paths: Paths): SpawnOptionsWithoutStdio {
  const env = { PATH: systemPath, ELECTRON_RUN_AS_NODE: '1', ...(paths.moved && { BERTH_HOME: paths.root }) };
  return { cwd: '/', env, detached: true, windowsHide: true };
}

/**
 * Has a supervisor that gave no answer examined, and replaced if it is hung, without waiting for that. Its own watcher
 * does the same, but that one may have been killed.
 */
export function reportSilence(paths: Paths): void {
  // Inside a call's signal scope, the supervisor can't be stopped and its successor must not be started.
  if (process.env.BERTH_SIGNAL_SCOPE) return;
  bestEffort(['ENOMEM', 'EPERM'], () =>
    spawn(process.execPath, helperArguments('replace.cjs'), { ...helperOptions(paths), stdio: 'ignore' }),
  )
    ?.on('error', () => {})
    .unref();
}
