import type { Locks } from './interface/locks.js';
import { linuxLocks } from './linux/leases.js';
import { partOfSystem } from './other-system.js';

const locks: Locks = partOfSystem('locks', linuxLocks);

export const { tryLock, lockDirectory, openAlone, hasWriter, stillHasWriter } = locks;
