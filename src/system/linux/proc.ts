import { closeSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { attempt } from '../errors.js';
import { decodeTag } from '../tag.js';
import type { MachineMemory, ProcessStat, Pulse, Tag } from '../types.js';

// USER_HZ is 100 on every architecture that Node runs on.
export const TICK_MS = 10;
let buffer: Buffer = Buffer.allocUnsafe(16 * 1024);
let pageSize: number | undefined;

/** Reads into the shared buffer, since a scan opens thousands of files. `short` files come whole in one read. */
function read(path: string, short: boolean): Buffer | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    let length = 0;
    for (;;) {
      const count = readSync(fd, buffer, length, buffer.length - length, null);
      length += count;
      if (short || count === 0) return buffer.subarray(0, length);
      if (length === buffer.length) buffer = Buffer.concat([buffer], length * 2);
    }
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function text(path: string): string {
  return read(path, true)?.toString() ?? '';
}

function kilobytes(content: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(content)?.[1] ?? 0) * 1024;
}

export function realm(): string {
  return `${text('/proc/sys/kernel/random/boot_id').trim()} ${attempt(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`;
}

export function pids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export function stat(pid: number): ProcessStat | undefined {
  pageSize ??= process.arch === 'x64' ? 4096 : kilobytes(text('/proc/self/smaps'), 'KernelPageSize') || 4096;
  const line = text(`/proc/${pid}/stat`);
  // The name may hold spaces and brackets, so fields are counted from its last bracket.
  const nameEnd = line.lastIndexOf(')');
  if (nameEnd < 0) return undefined;
  const fields = line.slice(nameEnd + 2).split(' ', 22);
  const field = (number: number): number => Number(fields[number - 3]);
  const state = fields[0];
  // A process whose first thread has exited looks like a zombie while its other threads run.
  if ((state === 'Z' || state === 'X') && field(20) <= 1) return undefined;
  return {
    pid,
    start: field(22),
    ppid: field(4),
    sid: field(6),
    name: line.slice(line.indexOf('(') + 1, nameEnd),
    stopped: state === 'T',
    running: state === 'R',
    terminal: field(7) === 0 ? 'none' : field(8) === field(5) ? 'foreground' : 'background',
    threads: field(20),
    rss: field(24) * pageSize,
    cpuMs: (field(14) + field(15) + field(16) + field(17)) * TICK_MS,
  };
}

export function ignoresHangup(pid: number): boolean {
  // HUP is signal 1, and so the mask's lowest bit.
  return /^SigIgn:.*[13579bdf]$/m.test(text(`/proc/${pid}/status`));
}

export function argv(pid: number): string[] {
  const words = read(`/proc/${pid}/cmdline`, false)?.toString().split('\0') ?? [];
  while (words.at(-1) === '') words.pop();
  return words;
}

export function environment(pid: number, names?: readonly string[]): Record<string, string> {
  const block = read(`/proc/${pid}/environ`, false);
  const found: Record<string, string> = {};
  if (!block) return found;
  if (!names) {
    for (const entry of block.toString().split('\0')) {
      const split = entry.indexOf('=');
      if (split > 0) found[entry.slice(0, split)] = entry.slice(split + 1);
    }
    return found;
  }
  const entries = `\0${block.toString('latin1')}\0`;
  for (const name of names) {
    const at = entries.indexOf(`\0${name}=`);
    if (at >= 0) found[name] = block.toString('utf8', at + name.length + 1, entries.indexOf('\0', at + 1) - 1);
  }
  return found;
}

export function tag(pid: number): Tag | undefined {
  return decodeTag(/^Max file locks +(\d+)/m.exec(text(`/proc/${pid}/limits`))?.[1] ?? '');
}

export function cgroup(pid: number): string | undefined {
  return /^0::(.*)$/m.exec(text(`/proc/${pid}/cgroup`))?.[1];
}

export function proportionalMemory(pid: number): number | undefined {
  const rollup = text(`/proc/${pid}/smaps_rollup`);
  if (!rollup) return undefined;
  // File pages are left out, as the kernel would reclaim them rather than kill. Linux before 5.3 can't tell them apart.
  const fields = rollup.includes('Pss_Anon') ? ['Pss_Anon', 'Pss_Shmem', 'SwapPss'] : ['Pss', 'SwapPss'];
  const held = fields.reduce((sum, field) => sum + kilobytes(rollup, field), 0);
  // Pages that were given back with MADV_FREE stay resident until the kernel wants them.
  return Math.max(0, held - kilobytes(rollup, 'LazyFree'));
}

export function swapped(pid: number): number {
  return kilobytes(text(`/proc/${pid}/status`), 'VmSwap');
}

export function hostMemory(): MachineMemory | undefined {
  const figures = text('/proc/meminfo');
  if (!figures.includes('MemAvailable')) return undefined;
  const swapFree = kilobytes(figures, 'SwapFree');
  return {
    total: kilobytes(figures, 'MemTotal'),
    available: kilobytes(figures, 'MemAvailable'),
    swapFree,
    swapUsed: kilobytes(figures, 'SwapTotal') - swapFree,
  };
}

export function pulse(): Pulse | undefined {
  const [, tasks, lastPid] = /\/(\d+) (\d+)/.exec(text('/proc/loadavg')) ?? [];
  const memory = text('/proc/meminfo');
  const inSwap = kilobytes(memory, 'SwapTotal') - kilobytes(memory, 'SwapFree');
  const used = kilobytes(memory, 'AnonPages') + kilobytes(memory, 'Shmem') + inSwap;
  // Emulated kernels such as gVisor answer with zeros.
  return Number(lastPid) > 0 && used > 0 ? { lastPid: Number(lastPid), tasks: Number(tasks), memory: used } : undefined;
}
