import { type ChildProcess, spawn } from 'node:child_process';
import { identify } from './processes.js';
import { spawnDetached } from './spawn.js';
import { windows } from './systems.js';
import type { Identity } from './types.js';

/** Holds the daemon's own pid, which tells it from the children that inherit its environment. */
export const GATE_PID = 'BERTH_GATE_PID';

const SCRIPT = `read -r _ && export ${GATE_PID}=$$ && exec "$@" </dev/null`;

export interface GateOptions {
  cwd: string;
  env: Record<string, string>;
  /** A descriptor for both output streams. */
  output: number | 'ignore';
}

export interface Gated {
  process: Identity;
  /** Lets the command run. */
  open(): void;
  /** Its exit status, or the name of the signal that ended it. */
  ended: Promise<number | string>;
}

function startProcess(argv: readonly string[], { cwd, env, output }: GateOptions): ChildProcess {
  // Windows has no exec, and so no gate: the command runs at once, a moment before it is recorded.
  if (windows) return spawnDetached(argv, { cwd, env, stdio: ['ignore', output, output] });
  return spawn('/bin/sh', ['-c', SCRIPT, 'sh', ...argv], { cwd, env, detached: true, stdio: ['pipe', output, output] });
}

/**
 * Makes a daemon's process without running its command yet, so that it can be recorded, tagged and capped first. If
 * this process dies before `open`, that one exits: nothing ever runs unrecorded. Nothing if no process could be made.
 */
export function startGated(argv: readonly string[], options: GateOptions): Gated | undefined {
  const child = startProcess(argv, options);
  child.on('error', () => {}).unref();
  child.stdin?.on('error', () => {});
  const process = child.pid === undefined ? undefined : identify(child.pid);
  if (!process) return void child.stdin?.destroy();
  return {
    process,
    open: (): void => void child.stdin?.end('\n'),
    ended: new Promise((resolve) => child.on('exit', (status, signal) => resolve(status ?? signal ?? 0))),
  };
}
