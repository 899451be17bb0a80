import { commands } from './commands.js';
import type { GateOptions } from './interface/commands.js';
import { identify } from './processes.js';
import type { Identity } from './types.js';

export interface Gated {
  process: Identity;
  /** Lets the command run. */
  open(): void;
  /** Its exit status, or the name of the signal that ended it. */
  ended: Promise<number | string>;
}

/**
 * Makes a daemon's process without running its command yet, so that it can be recorded, tagged and capped first. If
 * this process dies before `open`, that one exits: nothing ever runs unrecorded. Nothing if no process could be made.
 */
export function startGated(argv: readonly string[], options: GateOptions): Gated | undefined {
  const child = commands.spawnGated(argv, options);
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
