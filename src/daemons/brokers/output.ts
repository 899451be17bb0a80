import { join } from 'node:path';
import { removeOldFiles } from '../../base/log/output-files.js';
import { keyOf, type Subject } from './broker.js';

export { lastLines, openLog, removeLog, trimLog } from '../../base/log/output-files.js';

const STRAY_FILE_MS = 7 * 24 * 3600_000;

export function logPath(state: string, subject: Subject): string {
  return join(state, 'brokers', `${keyOf(subject)}.log`);
}

/** Removes what a reboot or a crash left, such as a log without a record. */
export function removeStrayFiles(state: string, wanted: readonly string[]): void {
  const isWanted = (file: string): boolean => file.endsWith('.json') || wanted.some((path) => file.startsWith(path));
  removeOldFiles(join(state, 'brokers'), STRAY_FILE_MS, isWanted);
}
