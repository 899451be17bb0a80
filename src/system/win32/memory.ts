import type { MachineMemory } from '../types.js';
import { filled, kernel32, pointerAt } from './api.js';

const memoryStatus = kernel32('int GlobalMemoryStatusEx(void *status)');

const STATUS = { size: 64, total: 8, available: 16, commitLimit: 24, commitLeft: 32 } as const;

/** What programs may commit beyond the free RAM counts as swap. */
export function machineMemory(): MachineMemory | undefined {
  const status = filled(STATUS.size, (into) => {
    into.writeUInt32LE(STATUS.size);
    return memoryStatus(into);
  });
  if (!status) return undefined;
  const [total, commitLeft] = [pointerAt(status, STATUS.total), pointerAt(status, STATUS.commitLeft)];
  const available = Math.min(pointerAt(status, STATUS.available), commitLeft);
  const committed = pointerAt(status, STATUS.commitLimit) - commitLeft;
  return { total, available, swapFree: commitLeft - available, swapUsed: Math.max(0, committed - (total - available)) };
}
