import { closeSync, fstatSync, openSync, readdirSync, statSync } from 'node:fs';
import { attempt } from '../text/errors.js';
import { libc } from './native.js';

const flock = libc('int flock(int fd, int operation)');
const fcntl = libc('int fcntl(int fd, int command)');
const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;
const GET_DESCRIPTOR_FLAGS = 1;

export interface Lock {
  /** False once the file was deleted or replaced, since a newcomer can then lock the new one. */
  held(): boolean;
  release(): void;
}

/** A lock that the kernel drops when its holder dies. Nothing if another process holds it. */
export function tryLock(path: string): Lock | undefined {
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
  for (const fd of attempt(() => readdirSync('/dev/fd').map(Number)) ?? []) {
    if (fd > 2 && fcntl(fd, GET_DESCRIPTOR_FLAGS) === 0) attempt(() => closeSync(fd));
  }
}
