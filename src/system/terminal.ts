import { readlinkSync } from 'node:fs';
import { attempt } from './errors.js';

/**
 * Whether the process still reads from and writes to a terminal that has been closed. A detached tmux keeps its
 * terminals open, and `nohup` lets go of them. Only Linux tells, so elsewhere the answer is no.
 */
export function hasLostTerminal(pid: number): boolean {
  const closed = (fd: number): boolean =>
    /^\/dev\/pts\/\d+ \(deleted\)$/.test(attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '');
  return process.platform === 'linux' && closed(0) && (closed(1) || closed(2));
}
