import { readlinkSync } from 'node:fs';
import { attempt } from './errors.js';
import { isOwnProcess } from './ownership.js';

/** Whether the process is the user's, and numbers processes as this one does, which a container's does not. */
export function isNeighbour(pid: number): boolean {
  const namespace = (of: number | string): string | undefined => attempt(() => readlinkSync(`/proc/${of}/ns/pid`));
  return isOwnProcess(pid) && namespace(pid) === namespace('self');
}
