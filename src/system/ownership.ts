import { statSync } from 'node:fs';
import { attempt } from './errors.js';
import { killByPid } from './kill.js';

/** Whether a process is this user's. Being allowed to signal it proves that for anyone but root. */
export function isOwnProcess(pid: number): boolean {
  const owner = attempt(() => statSync(`/proc/${pid}`).uid);
  return owner === undefined ? killByPid(pid, 0) === 'sent' : owner === process.getuid?.();
}
