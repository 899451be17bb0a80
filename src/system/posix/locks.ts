import { closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { constants as os } from 'node:os';
import { bestEffort, DENIED, MISSING } from '../errors.js';
import type { Hold, Lock, Locks } from '../interface/locks.js';
import { koffi, libc } from '../native.js';

const flock = libc('int flock(int fd, int operation)');
const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;

function tryLock(path: string): Lock | undefined {
  const fd = openSync(path, 'a', 0o600);
  if (flock(fd, EXCLUSIVE_WITHOUT_WAITING) !== 0) {
    closeSync(fd);
    return undefined;
  }
  const { ino } = fstatSync(fd);
  return { held: () => bestEffort(MISSING, () => statSync(path).ino) === ino, release: () => closeSync(fd) };
}

/** Opens a file and keeps it open if `take` succeeds on it. */
export function openAndTake(path: string, flags: number, take: (fd: number) => boolean): Hold {
  const fd = bestEffort([...MISSING, ...DENIED], () => openSync(path, flags));
  if (fd === undefined) return 'unsupported';
  const taken = bestEffort([], () => take(fd));
  if (taken) return { fd };
  const busy = taken === false && koffi().errno() === os.errno.EAGAIN;
  closeSync(fd);
  return busy ? 'busy' : 'unsupported';
}

export function posixLocks(hasWriter: Locks['hasWriter']): Locks {
  return {
    tryLock,
    lockDirectory: (path) => openAndTake(path, constants.O_RDONLY, (fd) => flock(fd, EXCLUSIVE_WITHOUT_WAITING) === 0),
    openAlone: () => 'unsupported',
    hasWriter,
    stillHasWriter: hasWriter,
  };
}
