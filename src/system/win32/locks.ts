// A file that is opened with no sharing is its own lock, and can't be deleted meanwhile.
import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { catching, errorCode } from '../errors.js';
import type { Hold, Lock, Locks } from '../interface/locks.js';

/** libuv's UV_FS_O_EXLOCK, which Node passes on to Windows but does not name. */
const EXCLUSIVE = 0x10000000;
const CREATE = constants.O_RDWR | constants.O_CREAT;

function openExclusive(path: string, flags: number): Hold {
  try {
    return { fd: openSync(path, flags | EXCLUSIVE) };
  } catch (error) {
    return errorCode(error) === 'EBUSY' ? 'busy' : 'unsupported';
  }
}

export const locks: Locks = {
  tryLock(path): Lock | undefined {
    const fd = catching(['EBUSY'], () => openSync(path, CREATE | EXCLUSIVE));
    return fd === undefined ? undefined : { held: () => true, release: () => closeSync(fd) };
  },
  lockDirectory: (path) => openExclusive(join(path, '.berth-lock'), CREATE),
  openAlone: () => 'unsupported',
  hasWriter: () => undefined,
  stillHasWriter(path): boolean | undefined {
    const hold = openExclusive(path, constants.O_RDONLY);
    if (typeof hold === 'object') closeSync(hold.fd);
    return hold === 'unsupported' ? undefined : hold === 'busy';
  },
};
