import type { ListedMemoryFile } from '../base/protocol/messages/listing.js';
import { plural } from '../system/printable.js';
import { shortPath } from './format.js';
import { sum } from './listing.js';
import type { Row } from './tree.js';

/** One row for some files, under the name of the first. */
function fileRow({ path, session }: ListedMemoryFile, others: readonly ListedMemoryFile[], size: number): Row {
  const rest = others.length > 0 ? ` and ${plural(others.length, 'more file')}` : '';
  return {
    ...{ kind: 'file', id: path, state: 'in RAM', tone: 'warning', ports: [], ageMs: 0 },
    text: shortPath(path) + rest,
    memory: size + sum(others, (file) => file.size),
    detail: `written by session ${session}; a file in RAM takes memory until you remove it`,
  };
}

/** Files that were left in RAM, largest first. Past `limit` rows, the last one stands for the rest too. */
export function fileRows(files: readonly ListedMemoryFile[], limit: number): Row[] {
  const ranked = files.toSorted((a, b) => b.size - a.size);
  const shown = ranked.slice(0, Math.max(1, limit));
  return shown.map((file) => fileRow(file, file === shown.at(-1) ? ranked.slice(shown.length) : [], file.size));
}
