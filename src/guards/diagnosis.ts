import type { SeenFile } from '../system/disk-types.js';
import type { Allowance, Wait } from '../system/interface/diagnostics.js';
import type { ProcessStat } from '../system/types.js';

/**
 * Readings of single processes, by their pid, and of the system's small allowances. Each gives nothing where it failed
 * or the system lacks it, so none may be the reason for a stop.
 */
export interface Diagnosis {
  /** The bytes that it has read and written so far. Where the system counts no reads, those stay at 0. */
  bytesMoved(pid: number): { read: number; written: number } | undefined;
  /** The files that it has open for writing, each with the mount of its file system. */
  filesWritten(pid: number): (SeenFile & { mount: string | undefined })[];
  waitsOn(pid: number): Wait | undefined;
  descriptors(pid: number): Allowance | undefined;
  handles(pid: number): { inotify: number; pseudoTerminals: number } | undefined;
  anonymousMemory(process: ProcessStat): number;
  /** Whether any of these listens for connections, or may. */
  mayServe(pids: readonly number[]): boolean;
  pseudoTerminals(): Allowance | undefined;
  inotifyLimit(): number | undefined;
}
