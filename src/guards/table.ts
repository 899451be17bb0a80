import { capsGuard } from './caps/guard.js';
import { diskGuard } from './disk/guard.js';
import type { Guard } from './guard.js';
import { memoryGuard } from './memory/guard.js';
import { turnsGuard } from './turns/guard.js';

/** Every guard. None sees what another has decided. If several stop one unit, the first one's cause is the one told. */
export const GUARDS: readonly Guard<unknown>[] = [diskGuard, turnsGuard, capsGuard, memoryGuard];
