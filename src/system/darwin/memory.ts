import { totalmem } from 'node:os';
import { libc } from '../native.js';
import type { MachineMemory } from '../types.js';
import { fill, sysctlNumber } from './libsystem.js';

const hostSelf = libc('uint32_t mach_host_self()');
const hostStatistics = libc('int host_statistics64(uint32_t host, int flavor, void *info, void *words)');

const VM_STATISTICS = {
  flavor: 4,
  size: 152,
  free: 0,
  purgeable: 88,
  speculative: 92,
  fileBacked: 136,
  compressed: 144,
} as const;
const DISPATCH_MEMORYPRESSURE_CRITICAL = 4;

/** Each call of mach_host_self adds a reference to the port, so it is called once. */
let host: number | undefined;

/** What the compressor holds counts as swap. macOS adds swap files for as long as the disk has room, so none is the last. */
export function machineMemory(): MachineMemory | undefined {
  const pages = fill(VM_STATISTICS.size, (into) => {
    host ??= hostSelf();
    return hostStatistics(host, VM_STATISTICS.flavor, into, Uint32Array.of(into.length / 4)) === 0;
  });
  // This is the kernel's page size, which under Rosetta is not the process's.
  const pageBytes = sysctlNumber('vm.pagesize');
  if (!pages || !pageBytes) return undefined;
  const bytes = (field: keyof typeof VM_STATISTICS): number => pages.readUInt32LE(VM_STATISTICS[field]) * pageBytes;
  // macOS keeps a part of its file cache however hard it is pressed. At critical pressure only that part is left.
  const isCritical = sysctlNumber('kern.memorystatus_vm_pressure_level') === DISPATCH_MEMORYPRESSURE_CRITICAL;
  const cache = isCritical ? 0 : bytes('fileBacked');
  // Pages that were read ahead are counted both as free and as file-backed.
  const available = bytes('free') - bytes('speculative') + bytes('purgeable') + cache;
  const [total, swapUsed] = [totalmem(), Number(pages.readBigUInt64LE(VM_STATISTICS.compressed)) * pageBytes];
  return { total, available, swapFree: 100 * total - swapUsed, swapUsed };
}
