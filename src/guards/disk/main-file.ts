// Which file to name when a writer is stopped. The stop does not depend on it.
import { dirname } from 'node:path';
import type { NamedFile } from '../../engine/causes/limits.js';
import type { Unit } from '../../engine/unit.js';
import { searchFiles } from '../../system/file-search.js';
import type { ProcessSource } from '../../system/source.js';
import { type Credit, FILE_TIME_LAG_MS } from './account.js';
import { asFolder, commonFolder } from './folders.js';
import type { Volume } from './volume.js';

function largestOf(credits: readonly Credit[]): Credit | undefined {
  return [...credits].sort((a, b) => b.bytes - a.bytes)[0];
}

function newFilesOf({ processes, startedAt }: Unit, volume: Volume, source: ProcessSource): Credit[] {
  const folder = processes.map(({ pid }) => source.workingDirectory(pid)).findLast(Boolean);
  const { files } = searchFiles(folder ?? volume.mount.path, (path) => volume.holds(path));
  return files
    .filter(({ bornAt }) => bornAt >= startedAt - FILE_TIME_LAG_MS)
    .map((file) => ({ file, bytes: file.size }));
}

/** The file that makes up most of what a writer has added, or else the folder that holds its files. */
export function mainFileOf(
  unit: Unit,
  seen: readonly Credit[],
  added: number,
  volume: Volume,
  source: ProcessSource,
): NamedFile {
  const isMain = (credit: Credit | undefined): credit is Credit => !!credit && credit.bytes >= added / 2;
  const credits = isMain(largestOf(seen)) ? seen : [...seen, ...newFilesOf(unit, volume, source)];
  const largest = largestOf(credits);
  if (isMain(largest)) return largest.file;
  const folders = credits.map(({ file }) => dirname(file.path));
  return { path: folders.length > 0 ? asFolder(commonFolder(folders)) : volume.mount.path, size: added };
}
