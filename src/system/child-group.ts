import type { ChildProcess } from 'node:child_process';
import { bestEffort } from './errors.js';

/** Ends a child that Berth itself started. One that leads a process group, as a detached one does, goes with its group. */
export function killChildGroup(child: ChildProcess): void {
  const { pid } = child;
  // A child that has not been waited for keeps its pid, so the group can't be another's.
  if (pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  if (!bestEffort(['ESRCH', 'EINVAL', 'EPERM'], () => process.kill(-pid, 'SIGKILL'))) child.kill('SIGKILL');
}
