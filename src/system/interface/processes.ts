import type { Socket } from 'node:net';
import type { Reading } from '../reading.js';
import type { Delivery, Identity, ProcessStat, Tag } from '../types.js';

/** Which processes there are, and whose. A read of a process that has gone gives nothing and never throws. */
export interface Processes {
  /** Identities mean something only where this is equal. */
  realm(): string;
  /** Whether a stored realm is of an earlier boot, so that none of its processes can be running. */
  isOtherBoot(realm: string): boolean;
  pids(): Reading<number[]>;
  /** Nothing for a zombie. */
  stat(pid: number): ProcessStat | undefined;
  /** Whether a pid that `stat` could not read is really free or a zombie. EPERM is not death. */
  gone(pid: number): boolean;
  /** The wall-clock time, in milliseconds, of an identity's `start`. On Linux it moves when the clock is set, so that ages hold. */
  startedAt(start: number): number;
  argv(pid: number): string[];
  /** The variables that the process started with, or only those named. */
  environment(pid: number, names?: readonly string[]): Record<string, string>;
  workingDirectory(pid: number): string | undefined;
  /** The file that a process runs, with links resolved. */
  programPath(pid: number): string | undefined;
  tag(pid: number): Tag | undefined;
  /** False where the platform has no tag, or the process may not be changed. */
  setTag(process: Identity, tag: Tag): boolean;
  cgroup(pid: number): string | undefined;
  /** Whether the process is the user's, and numbers processes as this one does, which a container's does not. */
  isNeighbour(pid: number): boolean;
  /** Whether a process is confined in a way that `other` is not. */
  isSandboxed(pid: number, other: number): boolean;
  /** The process at the other end of a local socket, as the kernel tells it. */
  peerPid(socket: Socket): number | undefined;
  /** Checks the identity again at the signal. */
  signal(process: Identity, signal: NodeJS.Signals): Delivery;
  /** Whether TERM asks a process to stop, and STOP pauses it. Otherwise TERM ends it as KILL does. */
  hasSignals: boolean;
}
