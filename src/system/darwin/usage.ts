// What a process has used. XNU tells that only for the caller's own processes.
import { libc } from '../native.js';
import { askProcess, fill, type Question, sysctlNumber } from './libsystem.js';

const pidRusage = libc('int proc_pid_rusage(int pid, int flavor, void *buffer)');

const TASK_INFO = { flavor: 4, size: 96, threads: 84 } as const;
const USAGE = { flavor: 1, size: 144, user: 16, system: 24, footprint: 72, childUser: 96, childSystem: 104 } as const;
const WRITES = { flavor: 4, size: 296, stored: 152, logical: 232 } as const;

let ticksPerSecond: number | undefined;

function readCounters(pid: number, { flavor, size }: Question): ((offset: number) => number) | undefined {
  const info = fill(size, (into) => pidRusage(pid, flavor, into) === 0);
  return info && ((offset): number => Number(info.readBigUInt64LE(offset)));
}

/**
 * The footprint is the figure of Activity Monitor. It counts compressed pages, which a runaway's resident size would
 * miss, and leaves out clean pages of files. A page that forked processes share is in the footprint of each.
 */
export function usageOf(pid: number): { footprint: number; cpuMs: number } | undefined {
  const counter = readCounters(pid, USAGE);
  if (!counter) return undefined;
  const ticks = counter(USAGE.user) + counter(USAGE.system) + counter(USAGE.childUser) + counter(USAGE.childSystem);
  // Under Rosetta, mach_timebase_info would give an Intel Mac's rate, while the kernel counts at its own.
  ticksPerSecond ??= sysctlNumber('hw.tbfrequency');
  const cpuMs = ticksPerSecond ? Math.round((ticks / ticksPerSecond) * 1000) : 0;
  return { footprint: counter(USAGE.footprint), cpuMs };
}

export function threadsOf(pid: number): number | undefined {
  return askProcess(pid, TASK_INFO)?.readInt32LE(TASK_INFO.threads);
}

/** Bytes are counted as `logical` when they are written to a file, and as `stored` when a flush takes them to the disk. */
export function writesOf(pid: number): { logical: number; stored: number; childTicks: number } | undefined {
  const counter = readCounters(pid, WRITES);
  if (!counter) return undefined;
  const childTicks = counter(USAGE.childUser) + counter(USAGE.childSystem);
  return { logical: counter(WRITES.logical), stored: counter(WRITES.stored), childTicks };
}
