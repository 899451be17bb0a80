import type { Mount, SeenFile, Space, Written } from '../disk-types.js';
import type { Reading } from '../reading.js';

/** Who writes where. A read of a process that has gone gives nothing. */
export interface DiskSource {
  /** The same array for as long as nothing has changed. A later mount hides an earlier one at the same path. */
  mounts(): Reading<readonly Mount[]>;
  /** Nothing for a file system that can't be asked, or that has no size. */
  spaceAt(path: string): Space | undefined;
  /** The files that a process has open for writing. Only those whose path is wanted are examined. */
  openForWriting(pid: number, isWanted: (path: string) => boolean): SeenFile[];
  /** Nothing where the system keeps no count. */
  written(pid: number): Written | undefined;
  /** Those of a call's processes whose count of bytes takes in what they print for the agent to read. */
  printing(pids: readonly number[]): number[];
  /** The bytes of files in RAM that a process has mapped, and which its own memory therefore includes. */
  mappedMemory: ((pid: number) => number) | undefined;
}
