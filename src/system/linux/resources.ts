import { availableParallelism } from 'node:os';
import type { Resources } from '../interface/resources.js';
import { libc } from '../native.js';
import { raiseNice } from '../priority.js';
import type { Pulse } from '../types.js';
import { sessionNice } from './autogroup.js';
import { watchExitStatus } from './exit-status.js';
import { watchExit } from './exit-watch.js';
import { machineMemory } from './memory.js';
import { bytesIn, text } from './proc.js';
import { ranProgramBy, threadsOf } from './threads.js';
import { writes } from './writes.js';

const MASK_BYTES = 128;
const getAffinity = libc('int sched_getaffinity(int pid, size_t size, void *mask)');
const setAffinity = libc('int sched_setaffinity(int pid, size_t size, void *mask)');

function proportionalMemory(pid: number): number | undefined {
  const rollup = text(`/proc/${pid}/smaps_rollup`);
  if (!rollup) return undefined;
  // File pages are left out, as the kernel would reclaim them rather than kill. Linux before 5.3 can't tell them apart.
  const fields = rollup.includes('Pss_Anon') ? ['Pss_Anon', 'Pss_Shmem', 'SwapPss'] : ['Pss', 'SwapPss'];
  // Pages that were given back with MADV_FREE stay resident until the kernel wants them.
  return Math.max(0, bytesIn(rollup, ...fields) - bytesIn(rollup, 'LazyFree'));
}

function pulse(): Pulse | undefined {
  const [, tasks, lastPid] = /\/(\d+) (\d+)/.exec(text('/proc/loadavg')) ?? [];
  const memory = text('/proc/meminfo');
  const used = bytesIn(memory, 'AnonPages', 'Shmem', 'SwapTotal') - bytesIn(memory, 'SwapFree');
  // Emulated kernels such as gVisor answer with zeros.
  return Number(lastPid) > 0 && used > 0 ? { lastPid: Number(lastPid), tasks: Number(tasks), memory: used } : undefined;
}

function ignoresHangup(pid: number): boolean {
  // HUP is signal 1, and so the mask's lowest bit.
  return /^SigIgn:.*[13579bdf]$/m.test(text(`/proc/${pid}/status`));
}

function coresOf(pid: number): number[] | undefined {
  const mask = Buffer.alloc(MASK_BYTES);
  if (getAffinity(pid, MASK_BYTES, mask) !== 0) return undefined;
  const numbers = Array.from({ length: MASK_BYTES * 8 }, (_, core) => core);
  return numbers.filter((core) => mask.readUInt8(core >> 3) & (1 << (core & 7)));
}

function confineToCores(pid: number, cores: readonly number[]): void {
  const mask = Buffer.alloc(MASK_BYTES);
  for (const core of cores) mask.writeUInt8(mask.readUInt8(core >> 3) | (1 << (core & 7)), core >> 3);
  setAffinity(pid, MASK_BYTES, mask);
}

export const linuxResources: Resources = {
  kernelLimits: { kind: 'cgroups' },
  proportionalMemory,
  anonymousMemory: ({ pid }) => bytesIn(text(`/proc/${pid}/status`), 'RssAnon', 'RssShmem', 'VmSwap'),
  swapped: (pid) => bytesIn(text(`/proc/${pid}/status`), 'VmSwap'),
  machineMemory,
  pulse,
  writes,
  processesPerUser: undefined,
  coreCount: availableParallelism,
  coresOf,
  confineToCores,
  raiseNice(pid, nice): void {
    for (const thread of threadsOf(pid)) raiseNice(thread, nice);
  },
  sessionNice,
  watchExit,
  watchExitStatus,
  ignoresHangup,
  ranProgramBy,
};
