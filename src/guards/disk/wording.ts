// What the model and the user read about a full file system, and about files in RAM.
import { sep } from 'node:path';
import { formatSize } from '../../base/text/units.js';
import { plural, printable } from '../../system/printable.js';

const MOST_NAMED = 3;

/** One file, or a folder of many. A folder's path ends with a separator. */
export interface Named {
  path: string;
  size: number;
  deleted?: boolean;
}

export function describeFile({ path, size, deleted }: Named): string {
  if (path.endsWith(sep)) return `many files in ${printable(path)} (at least ${formatSize(size)})`;
  return `${printable(path)} (${formatSize(size)}${deleted ? ', deleted but held open' : ''})`;
}

export interface Filling {
  /** Where the file system is mounted. */
  mount: string;
  free: number;
  /** The user's floor, or else the point in the last reserve at which this writer had to stop. */
  limit: number;
  isUsersFloor: boolean;
  file: Named;
  throughAgent: boolean;
}

function nameFileSystem(mount: string): string {
  return `the file system at ${printable(mount.replace(/(?<=.)\/$/, ''))}`;
}

function describeShortage({ mount, free, limit, isUsersFloor }: Filling): string {
  if (!isUsersFloor) return `${nameFileSystem(mount)} was nearly full, with ${formatSize(free)} left`;
  const left = formatSize(free) === formatSize(limit) ? '' : `, with ${formatSize(free)} left`;
  return `${nameFileSystem(mount)} was under the floor of ${formatSize(limit)} free${left}`;
}

export function describeLowSpace(mount: string, free: number): string {
  return `${nameFileSystem(mount)} has only ${formatSize(free)} free. Nothing was stopped. Free some space before writing much.`;
}

/** For the log. */
export function describeFilling(filling: Filling): string {
  const what = filling.throughAgent ? 'the agent was saving its output to' : 'it was writing';
  return `${what} ${describeFile(filling.file)}, and ${describeShortage(filling)}`;
}

/** For the end of the command's output. */
export function explainFilling(filling: Filling, subject: string): string {
  const next = 'Berth deleted nothing. Free some space, or write less. The user can change limits.disk_floor';
  return `berth: ${subject} was stopped because ${describeFilling(filling)}. ${next} in Berth's config.`;
}

/** The sum, and the largest few. The files must come largest first. */
export function describeFiles(files: readonly Named[]): string {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const more = files.length > MOST_NAMED ? [plural(files.length - MOST_NAMED, 'other')] : [];
  return `${formatSize(total)} of files in RAM: ${[...files.slice(0, MOST_NAMED).map(describeFile), ...more].join(', ')}`;
}

/** The sentences that follow a memory cap's own. `raisedLimit` says that the limit which it gives has room for `left`. */
export function explainFilesAtCap(own: readonly Named[], left: readonly Named[], raisedLimit: boolean): string {
  const room = raisedLimit ? ', and that limit was raised to make room for them' : '';
  const sentences = [
    ...(own.length > 0 ? [`Its memory includes ${describeFiles(own)}.`] : []),
    ...(left.length > 0 ? [`Earlier commands left ${describeFiles(left)}${room}.`] : []),
  ];
  return sentences.length > 0 ? `${sentences.join(' ')} Such files take memory until they are deleted.` : '';
}
