import { closeSync, constants, fstatSync, openSync, readdirSync, statSync } from 'node:fs';
import { attempt, errorCode } from './errors.js';
import { libc } from './native.js';
import { windows } from './systems.js';

const flock = libc('int flock(int fd, int operation)');
const fcntl = libc('int fcntl(int fd, int command)');
const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;
const GET_DESCRIPTOR_FLAGS = 1;
/** libuv's UV_FS_O_EXLOCK, which Node passes on to Windows but does not name: no other handle may be open. */
export const WINDOWS_EXCLUSIVE = 0x10000000;

export interface Lock {
  /** False once the file was deleted or replaced, since a newcomer can then lock the new one. */
  held(): boolean;
  release(): void;
}

/** While it is open, the file can't be deleted either. */
function lockByOpening(path: string): Lock | undefined {
  try {
    const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | WINDOWS_EXCLUSIVE);
    return { held: (): boolean => true, release: (): void => closeSync(fd) };
  } catch (error) {
    if (errorCode(error) === 'EBUSY') return undefined;
    throw error;
  }
}

/** A lock that the kernel drops when its holder dies. Nothing if another process holds it. */
export function tryLock(path: string): Lock | undefined {
  if (windows) return lockByOpening(path);
  const fd = openSync(path, 'a', 0o600);
  if (flock(fd, EXCLUSIVE_WITHOUT_WAITING) !== 0) {
    closeSync(fd);
    return undefined;
  }
  const { ino } = fstatSync(fd);
  return { held: (): boolean => attempt(() => statSync(path).ino) === ino, release: (): void => closeSync(fd) };
}

/** A daemon that kept its starter's pipe or lock open would hold up whoever waits for it. Node's own close on exec. */
export function closeInheritedDescriptors(): void {
  if (windows) return;
  for (const fd of attempt(() => readdirSync('/dev/fd').map(Number)) ?? []) {
    if (fd > 2 && fcntl(fd, GET_DESCRIPTOR_FLAGS) === 0) attempt(() => closeSync(fd));
  }
}
