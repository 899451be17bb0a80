import { readdirSync, readlinkSync } from 'node:fs';
import { attempt } from './errors.js';

/** False only if the process surely has no socket beyond its standard streams. That is far quicker to tell than what it serves. */
export function mayHoldSocket(pid: number): boolean {
  if (process.platform !== 'linux') return true;
  const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  return descriptors.some(
    (fd) => Number(fd) > 2 && attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`))?.startsWith('socket:'),
  );
}
