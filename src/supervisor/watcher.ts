import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { isTracing } from '../base/log/trace.js';
import { helperOptions } from '../base/protocol/helper-process.js';
import { HELPER_NAME } from '../system/anchor.js';
import { bestEffort, DENIED, MISSING } from '../system/errors.js';
import { findProgram, runsShellScripts } from '../system/host.js';
import { type Paths, packagePath } from '../system/paths.js';
import { identify, processes } from '../system/processes.js';

const RESTART_MS = 5000;

// The shell forks nothing while heartbeats come, since every fork makes the supervisor look at the machine.
// bash 3.2 gives the same status for a timeout as for the end of input, but only after the end does `echo` fail.
// The paths come as variables, so that `pkill -f node` does not match the shell.
const SCRIPT = `read -r -t 60 debug beat || exit
while :; do
  if read -r -t 7 flag line; then debug=$flag beat=$line; continue; fi
  echo >&0 || exit
  BERTH_DEBUG=$debug "$BERTH_NODE" "$BERTH_REPLACE" "$0" "$beat" </dev/null
done`;

/**
 * Starts a small shell that waits for this process's heartbeat, and when that stops runs the program which tells a
 * hung supervisor from a slow one. The shell ends with this process. Call `beat` every second or two.
 */
export function startWatcher(paths: Paths): { beat(): void; end(): void } {
  const self = identify(process.pid);
  if (!runsShellScripts || !self) return { beat(): void {}, end(): void {} };
  // dash has no `read -t`. The sh of a system without bash, such as Alpine, has.
  const shell = findProgram('bash') ?? '/bin/sh';
  const { env, ...detached } = helperOptions(paths);
  const variables = { ...env, BERTH_NODE: process.execPath, BERTH_REPLACE: packagePath('dist', 'replace.cjs') };
  let watcher: ChildProcess | undefined;
  let startedAt = Number.NEGATIVE_INFINITY;

  function start(): ChildProcess {
    const child = spawn(shell, ['-c', SCRIPT, HELPER_NAME], {
      ...detached,
      // Under its own name, a bash whose input is a socket would read the user's .bashrc, as it does under ssh.
      argv0: '/bin/sh',
      env: variables,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const forget = (): void => {
      watcher = undefined;
      child.stdin?.destroy();
    };
    child.on('error', forget).on('exit', forget).unref();
    (child.stdin as Socket | null)?.on('error', () => {}).unref();
    return child;
  }

  const beat = (): void => {
    const now = performance.now();
    if (!watcher && now - startedAt >= RESTART_MS) {
      startedAt = now;
      watcher = bestEffort([...MISSING, ...DENIED, 'EAGAIN', 'ENOMEM'], start);
    }
    // Nothing piles up for a watcher that has been suspended itself.
    if (!watcher?.stdin || watcher.stdin.writableLength > 0) return;
    watcher.stdin.write(`${Number(isTracing())} ${self.pid} ${self.start} ${processes.stat(self.pid)?.cpuMs}\n`);
  };
  beat();
  return { beat, end: (): void => void watcher?.stdin?.end() };
}
