import { closeSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { bestEffort, DENIED, type Expected, MISSING } from '../errors.js';
import { decodeTag } from '../tag.js';
import type { ProcessStat, Tag } from '../types.js';

// USER_HZ is 100 on every architecture that Node runs on.
export const TICK_MS = 10;
/** A process can exit at any moment, and the kernel hides much of one that is another user's. */
export const UNREADABLE: Expected = [...MISSING, ...DENIED];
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

export function text(path: string): string {
  return read(path, true)?.toString() ?? '';
}

export function link(path: string): string | undefined {
  return bestEffort(UNREADABLE, () => readlinkSync(path));
}

/** The number after a field's name in a file such as `status` or `meminfo`. It is zero if there is no such field. */
export function figure(content: string, field: string): number {
  const at = `\n${content}`.indexOf(`\n${field}:`);
  return at < 0 ? 0 : Number.parseInt(content.slice(at + field.length + 1), 10);
}

/** The sum of these fields, which the kernel gives in kilobytes. */
export function bytesIn(content: string, ...fields: string[]): number {
  return fields.reduce((sum, field) => sum + figure(content, field), 0) * 1024;
}

export function realm(): string {
  return `${text('/proc/sys/kernel/random/boot_id').trim()} ${link('/proc/self/ns/pid') ?? ''}`;
}

export function pids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export function stat(pid: number): ProcessStat | undefined {
  pageSize ??= process.arch === 'x64' ? 4096 : bytesIn(text('/proc/self/smaps'), 'KernelPageSize') || 4096;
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
