// What the model and the user read about a full file system, and about files in RAM.
import { dirname, sep } from 'node:path';
import { plural, printable } from '../text/printable.js';
import { formatSize } from '../text/units.js';
import { asFolder, commonFolder } from './folders.js';
import type { Tally } from './tally.js';

const MOST_NAMED = 3;

/** One file, or a folder of many. A folder's path ends with a separator. */
export interface Named {
  path: string;
  size: number;
  deleted?: boolean;
}

/** The file that makes up most of a tally, or else the folder that holds them all. */
export function mainFileOf({ credits, crowd, total }: Tally): Named {
  const all = [...credits.values()].sort((a, b) => b.bytes - a.bytes);
  const [largest] = all;
  if (largest && largest.bytes >= total / 2) return largest.file;
  const folders = [...all.map(({ file }) => dirname(file.path)), ...(crowd ? [crowd.folder] : [])];
  return { path: asFolder(commonFolder(folders)), size: total };
}

export function describeFile({ path, size, deleted }: Named): string {
  if (path.endsWith(sep)) return `many files in ${printable(path)} (at least ${formatSize(size)})`;
  return `${printable(path)} (${formatSize(size)}${deleted ? ', deleted but held open' : ''})`;
}

export interface Filling {
  /** Where the file system is mounted. */
  mount: string;
  free: number;
  floor: number;
  file: Named;
  throughAgent: boolean;
}

function describeShortage({ mount, free, floor }: Filling): string {
  const place = printable(mount.replace(/(?<=.)\/$/, ''));
  const left = formatSize(free) === formatSize(floor) ? '' : `, with ${formatSize(free)} left`;
  return `the file system at ${place} was under the floor of ${formatSize(floor)} free${left}`;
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
