// Reads one process, through a handle to it.
import { basename } from 'node:path';
import type { ProcessStat } from '../types.js';
import { filled, type Handle, kernel32, library, pointerAt, readMemory } from './api.js';

const ntdll = library('ntdll.dll');
const getTimes = kernel32(
  'int GetProcessTimes(intptr_t process, void *created, void *ended, void *system, void *user)',
);
const getMemory = kernel32('int K32GetProcessMemoryInfo(intptr_t process, void *counters, uint32_t size)');
const getImageName = kernel32(
  'int QueryFullProcessImageNameW(intptr_t process, uint32_t flags, void *name, void *size)',
);
const wait = kernel32('uint32_t WaitForSingleObject(intptr_t handle, uint32_t ms)');
const queryProcess = ntdll(
  'int NtQueryInformationProcess(intptr_t process, int kind, void *into, uint32_t size, void *needed)',
);
const querySystem = ntdll('int NtQuerySystemInformation(int kind, void *into, uint32_t size, void *needed)');

const MICROSECONDS_FROM_1601_TO_1970 = 11_644_473_600_000_000n;
const BASIC = { size: 48, block: 8, ppid: 40 } as const;
const COUNTERS = { size: 72, committed: 56 } as const;
const BLOCK_PARAMETERS = 0x20;
const PARAMETERS = { size: 0x3f8, lineSize: 0x70, line: 0x78, variables: 0x80, variablesSize: 0x3f0 } as const;
const LISTED = { next: 0, created: 32, pid: 80, ppid: 88 } as const;
const SYSTEM_PROCESS_INFORMATION = 5;
const STATUS_INFO_LENGTH_MISMATCH = 0xc000_0004 | 0;
const MAX_VARIABLES_BYTES = 8 * 1024 * 1024;

const imageName = Buffer.alloc(2 * 32_768);
let listing = Buffer.alloc(512 * 1024);

/** Microseconds since 1970, since a count of 100 ns would not fit a number. */
function startAt(bytes: Buffer, offset: number): number {
  return Math.max(0, Number(bytes.readBigInt64LE(offset) / 10n - MICROSECONDS_FROM_1601_TO_1970));
}

/** Tasks are processes alone, since that is what a job can limit. */
function bareStat(pid: number, start: number, ppid: number): ProcessStat {
  return { pid, start, ppid, sid: 0, name: '', stopped: false, terminal: 'none', threads: 1, rss: 0, cpuMs: 0 };
}

/** Every process, with what can be known even of one that refuses to be opened. */
export function listProcesses(): Map<number, ProcessStat> {
  let status: number;
  for (;;) {
    status = querySystem(SYSTEM_PROCESS_INFORMATION, listing, listing.length, null);
    if (status !== STATUS_INFO_LENGTH_MISMATCH) break;
    listing = Buffer.alloc(2 * listing.length);
  }
  if (status < 0) throw new Error(`Windows did not list the processes (status ${(status >>> 0).toString(16)})`);
  const found = new Map<number, ProcessStat>();
  for (let at = 0, step = 1; step > 0; at += step) {
    const pid = pointerAt(listing, at + LISTED.pid);
    if (pid) found.set(pid, bareStat(pid, startAt(listing, at + LISTED.created), pointerAt(listing, at + LISTED.ppid)));
    step = listing.readUInt32LE(at + LISTED.next);
  }
  return found;
}

function basics(handle: Handle): Buffer | undefined {
  return filled(BASIC.size, (into) => queryProcess(handle, 0, into, BASIC.size, null) >= 0);
}

export function programName(handle: Handle): string {
  const length = Uint32Array.of(imageName.length / 2);
  if (!getImageName(handle, 0, imageName, length)) return '';
  return basename(imageName.toString('utf16le', 0, 2 * (length[0] ?? 0))).replace(/\.exe$/i, '');
}

/** Whether it has exited, and lasts only because someone holds a handle to it. */
export function hasExited(handle: Handle): boolean {
  return wait(handle, 0) === 0;
}

export function readStat(pid: number, handle: Handle): ProcessStat | undefined {
  const times = filled(32, (into) => getTimes(handle, ...[0, 8, 16, 24].map((at) => into.subarray(at))));
  const basic = basics(handle);
  if (!times || !basic) return undefined;
  const counters = filled(COUNTERS.size, (into) => getMemory(handle, into, COUNTERS.size));
  return {
    ...bareStat(pid, startAt(times, 0), pointerAt(basic, BASIC.ppid)),
    name: programName(handle),
    // Committed private memory, which is what a job's limit counts.
    rss: counters ? pointerAt(counters, COUNTERS.committed) : 0,
    cpuMs: Math.round((pointerAt(times, 16) + pointerAt(times, 24)) / 10_000),
  };
}

function parameters(handle: Handle): Buffer | undefined {
  const basic = basics(handle);
  const pointer = basic && readMemory(handle, pointerAt(basic, BASIC.block) + BLOCK_PARAMETERS, 8);
  return pointer && readMemory(handle, pointerAt(pointer), PARAMETERS.size);
}

export function readCommandLine(handle: Handle): string {
  const found = parameters(handle);
  const line = found && readMemory(handle, pointerAt(found, PARAMETERS.line), found.readUInt16LE(PARAMETERS.lineSize));
  return line?.toString('utf16le') ?? '';
}

export function readVariables(handle: Handle): Buffer {
  const found = parameters(handle);
  const size = found ? Math.min(found.readUInt32LE(PARAMETERS.variablesSize), MAX_VARIABLES_BYTES) : 0;
  return (found && readMemory(handle, pointerAt(found, PARAMETERS.variables), size)) ?? Buffer.alloc(0);
}
