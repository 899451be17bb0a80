// How many bytes XNU says that a process has written to files.
import { closeSync } from 'node:fs';
import koffi from 'koffi';
import { numberIn, procNames, procNumbers, procOpen, procStat, procText } from './linux.js';

const syncFileRange = koffi.load(null).func('int sync_file_range(int fd, int64_t from, int64_t bytes, int flags)');
const START_WRITING = 2;
const RECENT_MS = 5000;
const MOST_ENTRIES = 100;

const entriesOf = (folder: string) =>
  procNames(folder)
    .slice(0, MOST_ENTRIES)
    .map((name) => `${folder}/${name}`);

/**
 * In bsd/vfs/vfs_cluster.c, cluster_copy_ubc_data_internal counts every byte that is added to a cached page. Linux counts
 * a page only when it turns dirty. So the last page of each file that the process may be adding to is made clean again.
 */
function countNextAppends(pid: number): void {
  const inWorkingDirectory = entriesOf(`${pid}/cwd`);
  for (const path of [...entriesOf(`${pid}/fd`), ...inWorkingDirectory, ...inWorkingDirectory.flatMap(entriesOf)]) {
    const file = procStat(path);
    const fd = file?.isFile() && file.size > 0 && file.mtimeMs > Date.now() - RECENT_MS ? procOpen(path) : undefined;
    if (fd === undefined) continue;
    syncFileRange(fd, file.size - 1, 1, START_WRITING);
    closeSync(fd);
  }
}

/** bsd/kern/kern_resource.c, update_rusage_info_child: a parent does not take in the writes of the children it reaps. */
export function bytesWritten(pid: number): number {
  countNextAppends(pid);
  const counts = procNumbers(`${pid}/task`).map((task) => numberIn(procText(`${pid}/task/${task}/io`), 'write_bytes'));
  return counts.reduce((sum, bytes) => sum + bytes, 0);
}
