// Who else has a file open, and keeping them out for a moment.
import { spawnSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { constants as os } from 'node:os';
import { join } from 'node:path';
import { attempt, errorCode } from './errors.js';
import { WINDOWS_EXCLUSIVE } from './lock.js';
import { koffi, libc } from './native.js';

const F_SETSIG = 10;
const F_SETLEASE = 1024;
const F_RDLCK = 0;
const F_WRLCK = 1;
const LOCK_EX_NB = 2 | 4;

/** The longest script that a shell can be handed on its command line. */
export const SCRIPT_LIMIT: number = process.platform === 'win32' ? 8191 : 131_072;

const fcntl = libc('int fcntl(int fd, int command, int argument)');
const flock = libc('int flock(int fd, int operation)');

/** Opens a file and keeps it open if `take` succeeds on it. */
function openAndTake(path: string, flags: number, take: (fd: number) => boolean): Hold {
  const fd = attempt(() => openSync(path, flags));
  if (fd === undefined) return 'unsupported';
  const taken = attempt(() => take(fd));
  if (taken) return { fd };
  const busy = taken === false && koffi().errno() === os.errno.EAGAIN;
  closeSync(fd);
  return busy ? 'busy' : 'unsupported';
}

/** `busy`: try again. `unsupported`: not on this system, file system or file. */
export type Hold = { fd: number } | 'busy' | 'unsupported';

function lease(path: string, flags: number, kind: number): Hold {
  if (process.platform !== 'linux') return 'unsupported';
  // The kernel signals the holder when someone wants the file, by default with SIGIO, which would end this process.
  return openAndTake(
    path,
    flags,
    (fd) => fcntl(fd, F_SETSIG, os.signals.SIGURG) === 0 && fcntl(fd, F_SETLEASE, kind) === 0,
  );
}

/** Opens a file that nobody else has open. Until it is closed, the kernel makes every other open wait. */
export function openAlone(path: string): Hold {
  return lease(path, constants.O_RDWR, F_WRLCK);
}

/** Whether a process has the file open for writing, or undefined when that can't be told without disturbing it. */
export function hasWriter(path: string): boolean | undefined {
  const hold = lease(path, constants.O_RDONLY, F_RDLCK);
  if (typeof hold === 'object') closeSync(hold.fd);
  if (hold !== 'unsupported') return hold === 'busy';
  if (process.platform === 'win32') return undefined;
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };
  const lsof = spawnSync('lsof', ['-w', '-Fa', '--', path], { encoding: 'utf8', timeout: 3000, env });
  return lsof.error ? undefined : /^a[wu]/m.test(lsof.stdout);
}

/** As `hasWriter`, for a file that nobody will open again, so that the test may refuse other opens. */
export function stillHasWriter(path: string): boolean | undefined {
  if (process.platform !== 'win32') return hasWriter(path);
  const hold = openExclusive(path, constants.O_RDONLY);
  if (typeof hold === 'object') closeSync(hold.fd);
  return hold === 'unsupported' ? undefined : hold === 'busy';
}

/** Takes a directory's advisory lock, which ends when the descriptor is closed or the process dies. */
export function lockDirectory(path: string): Hold {
  if (process.platform === 'win32') {
    return openExclusive(join(path, '.berth-lock'), constants.O_RDWR | constants.O_CREAT);
  }
  return openAndTake(path, constants.O_RDONLY, (fd) => flock(fd, LOCK_EX_NB) === 0);
}

function openExclusive(path: string, flags: number): Hold {
  try {
    return { fd: openSync(path, flags | WINDOWS_EXCLUSIVE) };
  } catch (error) {
    return errorCode(error) === 'EBUSY' ? 'busy' : 'unsupported';
  }
}
