import { lowDiskGuard } from './alerts/disk.js';
import { exhaustedGuard } from './alerts/exhausted.js';
import { largeMemoryGuard } from './alerts/memory.js';
import { spinningGuard } from './alerts/spinning.js';
import { stalledGuard } from './alerts/stalled.js';
import { capsGuard } from './caps/guard.js';
import { callTimeGuard } from './caps/time.js';
import { priorityGuard } from './cpu/priority.js';
import { cpuTurnsGuard } from './cpu/turns.js';
import { diskGuard } from './disk/guard.js';
import type { Guard } from './guard.js';
import { memoryGuard } from './memory/guard.js';
import { turnsGuard } from './turns/guard.js';

/** Every guard. None sees what another has decided. If several stop one unit, the first one's cause is the one told. */
export const GUARDS: readonly Guard<unknown>[] = [
  diskGuard,
  turnsGuard,
  capsGuard,
  memoryGuard,
  callTimeGuard,
  cpuTurnsGuard,
  priorityGuard,
  stalledGuard,
  spinningGuard,
  largeMemoryGuard,
  lowDiskGuard,
  exhaustedGuard,
];
