export interface Lock {
  /** False once the file was deleted or replaced, since a newcomer can then lock the new one. */
  held(): boolean;
  release(): void;
}

/** `busy`: try again. `unsupported`: not on this system, file system or file. */
export type Hold = { fd: number } | 'busy' | 'unsupported';

/** Who else has a file open, and keeping them out. The kernel drops each of these locks when its holder dies. */
export interface Locks {
  /** Nothing if another process holds it. */
  tryLock(path: string): Lock | undefined;
  /** Takes a directory's advisory lock, which ends when the descriptor is closed. */
  lockDirectory(path: string): Hold;
  /** Opens a file that nobody else has open. Until it is closed, the kernel makes every other open wait. */
  openAlone(path: string): Hold;
  /** Whether a process has the file open for writing, or undefined when that can't be told without disturbing it. */
  hasWriter(path: string): boolean | undefined;
  /** As `hasWriter`, for a file that nobody will open again, so that the test may refuse other opens. */
  stillHasWriter(path: string): boolean | undefined;
}
