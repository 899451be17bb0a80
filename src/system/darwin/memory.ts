import { totalmem } from 'node:os';
import type { MachineMemory } from '../types.js';
import { type Kernel, VM_STATISTICS } from './kernel.js';

/** What the compressor holds counts as swap. macOS adds swap files for as long as the disk has room, so none is the last. */
export function machineMemory(kernel: Kernel, total: number = totalmem()): MachineMemory | undefined {
  const [pages, pageSize] = [kernel.pages(), kernel.pageSize()];
  if (!pages || !pageSize) return undefined;
  const count = (field: keyof typeof VM_STATISTICS): number => pages.readUInt32LE(VM_STATISTICS[field]);
  // Pages that were read ahead are counted both as free and as file-backed.
  const available = (count('free') - count('speculative') + count('fileBacked') + count('purgeable')) * pageSize;
  const swapUsed = Number(pages.readBigUInt64LE(VM_STATISTICS.compressed)) * pageSize;
  return { total, available, swapFree: 100 * total - swapUsed, swapUsed };
}
