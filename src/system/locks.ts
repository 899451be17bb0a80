import type { Locks } from './interface/locks.js';
import { linuxLocks } from './linux/leases.js';
import { otherSystem } from './other-system.js';

export const locks: Locks = otherSystem?.locks ?? linuxLocks;

export const { tryLock, lockDirectory, openAlone, hasWriter, stillHasWriter } = locks;
