// What the model and the user read about a file system that is low, and about files in RAM.
import { formatSize } from '../../base/text/units.js';
import { describeFile, type NamedFile, nameFileSystem } from '../../engine/causes/limits.js';
import { plural } from '../../system/printable.js';

const MOST_NAMED = 3;

export function describeLowSpace(mount: string, free: number): string {
  return `${nameFileSystem(mount)} has only ${formatSize(free)} free. Nothing was stopped. Free some space before writing much.`;
}

/** The sum, and the largest few. The files must come largest first. */
export function describeFiles(files: readonly NamedFile[]): string {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const more = files.length > MOST_NAMED ? [plural(files.length - MOST_NAMED, 'other')] : [];
  return `${formatSize(total)} of files in RAM: ${[...files.slice(0, MOST_NAMED).map(describeFile), ...more].join(', ')}`;
}

/** The sentences that follow a memory cap's own. `raisedLimit` says that the limit which it gives has room for `left`. */
export function explainFilesAtCap(own: readonly NamedFile[], left: readonly NamedFile[], raisedLimit: boolean): string {
  const room = raisedLimit ? ', and that limit was raised to make room for them' : '';
  const sentences = [
    ...(own.length > 0 ? [`Its memory includes ${describeFiles(own)}.`] : []),
    ...(left.length > 0 ? [`Earlier commands left ${describeFiles(left)}${room}.`] : []),
  ];
  return sentences.length > 0 ? `${sentences.join(' ')} Such files take memory until they are deleted.` : '';
}
