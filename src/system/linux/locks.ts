import { readText } from '../files.js';
import { descriptorsOf } from './open-files.js';

/** A line of /proc/locks or of a descriptor's fdinfo. The arrow marks a process that is waiting for the lock. */
const LOCK = /\d+: +(-> )?(POSIX|OFDLCK|FLOCK) +\w+ +\w+ +(-?\d+) +(\S+)/g;

interface Lock {
  isAwaited: boolean;
  kind: string;
  pid: number;
  file: string;
}

function locksIn(path: string): Lock[] {
  return [...(readText(path) ?? '').matchAll(LOCK)].map(
    ([, arrow, kind = '', pid, file = '']): Lock => ({ isAwaited: !!arrow, kind, pid: Number(pid), file }),
  );
}

/**
 * A whole-file lock counts once a process waits for it, since cargo and the JVM hold one for all of their lives. A
 * record lock always counts: a database does not queue for one, but tries for a while and then fails.
 */
export function lockHolders(pids: readonly number[]): number[] {
  const locks = locksIn('/proc/locks');
  const named = new Set(locks.filter(({ kind, isAwaited }) => kind === 'POSIX' && !isAwaited).map(({ pid }) => pid));
  // The other kinds belong to an open file, and /proc/locks does not say which processes have that now.
  const files = new Set(locks.filter(({ kind, isAwaited }) => isAwaited || kind === 'OFDLCK').map(({ file }) => file));
  const holdsOne = (pid: number): boolean =>
    descriptorsOf(pid).some((fd) => locksIn(`/proc/${pid}/fdinfo/${fd}`).some(({ file }) => files.has(file)));
  return pids.filter((pid) => named.has(pid) || (files.size > 0 && holdsOne(pid)));
}
