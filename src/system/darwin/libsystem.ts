// The ways to put a question to XNU. Each gives the answer's bytes, or nothing if the call fails.
// The sizes and offsets in this folder are in bytes, and are the same on x86-64 and arm64.
import { constants } from 'node:os';
import { bestEffort } from '../errors.js';
import { koffi, libc } from '../native.js';

const byNumber = libc('int sysctl(void *name, uint32_t words, void *old, void *size, void *wanted, size_t length)');
const byName = libc('int sysctlbyname(const char *name, void *old, void *size, void *wanted, size_t length)');
const pidInfo = libc('int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)');
const pidFdInfo = libc('int proc_pidfdinfo(int pid, int fd, int flavor, void *buffer, int size)');

type SysctlName = string | readonly number[];

/** A question for libproc, and the size of the structure that answers it. */
export interface Question {
  flavor: number;
  size: number;
}

/** The error code of the call that has just failed. */
export function lastError(): string | undefined {
  const number = koffi().errno();
  return Object.entries(constants.errno).find(([, value]) => value === number)?.[0];
}

export function failure(call: string, code: string | undefined = lastError()): Error {
  return Object.assign(new Error(`${call} failed with ${code}`), { code });
}

/** Has a function fill a new buffer. An older macOS may lack the function, which counts as a failure. */
export function fill(size: number, call: (into: Buffer) => boolean): Buffer | undefined {
  const buffer = Buffer.alloc(size);
  return bestEffort([], () => call(buffer)) ? buffer : undefined;
}

/** The size of the answer. With no buffer, that is the room which the answer would need. */
function callSysctl(name: SysctlName, into: Buffer | null): number | undefined {
  const size = BigUint64Array.of(BigInt(into?.length ?? 0));
  const status =
    typeof name === 'string'
      ? byName(name, into, size, null, 0)
      : byNumber(Int32Array.from(name), name.length, into, size, null, 0);
  return status === 0 ? Number(size[0]) : undefined;
}

/** A sysctl about a process that has gone succeeds, with a size of zero. */
export function sysctl(name: SysctlName, into: Buffer): Buffer | undefined {
  const size = bestEffort([], () => callSysctl(name, into));
  return size ? into.subarray(0, size) : undefined;
}

/** A value of four or eight bytes. */
export function sysctlNumber(name: string): number | undefined {
  const value = Buffer.alloc(8);
  return sysctl(name, value) && Number(value.readBigUInt64LE());
}

/** Reads a table, and throws if it can't. The table may grow after its size was asked for, so it gets twice the room. */
export function sysctlTable(name: SysctlName): Buffer {
  const needed = callSysctl(name, null);
  const table = needed ? sysctl(name, Buffer.allocUnsafe(2 * needed)) : undefined;
  if (!table) throw failure(`sysctl ${name}`);
  return table;
}

export function askProcess(pid: number, { flavor, size }: Question, argument: bigint = 0n): Buffer | undefined {
  return fill(size, (into) => pidInfo(pid, flavor, argument, into, size) === size);
}

/** For an answer that is a list. libproc returns 0 for an empty one and for a failure, so only the error code tells. */
export function askProcessForList(pid: number, flavor: number): Buffer | undefined {
  const needed: number = pidInfo(pid, flavor, 0n, null, 0);
  if (needed <= 0) return undefined;
  const list = Buffer.allocUnsafe(needed);
  koffi().errno(0);
  const size: number = pidInfo(pid, flavor, 0n, list, needed);
  return size > 0 || koffi().errno() === 0 ? list.subarray(0, size) : undefined;
}

export function askDescriptor(pid: number, fd: number, { flavor, size }: Question): Buffer | undefined {
  return fill(size, (into) => pidFdInfo(pid, fd, flavor, into, size) === size);
}

/** The structures of an array. */
export function entriesOf(array: Buffer, size: number): Buffer[] {
  const count = Math.floor(array.length / size);
  return Array.from({ length: count }, (_, index) => array.subarray(index * size, (index + 1) * size));
}

export function cString(bytes: Buffer, offset: number = 0): string {
  const end = bytes.indexOf(0, offset);
  return bytes.toString('utf8', offset, end < 0 ? bytes.length : end);
}
