// Handles and pointers are plain numbers here, and structures are buffers in their 64-bit layout.
import { koffi, type NativeFunction } from '../native.js';

export type Handle = number;
export const SELF: Handle = -1;
export const INVALID_HANDLE: Handle = -1;

export const SYNCHRONIZE = 0x10_0000;
export const PROCESS = {
  terminate: 0x1,
  readMemory: 0x10,
  duplicate: 0x40,
  setQuota: 0x100,
  query: 0x1000,
  queryAll: 0x1400,
} as const;
export const ERROR = {
  notFound: 2,
  noPath: 3,
  denied: 5,
  timedOut: 121,
  tooLong: 206,
  pipeBusy: 231,
} as const;

/** Binds functions of one library, each at its first use. */
export function library(name: string): (prototype: string) => NativeFunction {
  return (prototype): NativeFunction => {
    let bound: NativeFunction | undefined;
    return (...args: unknown[]): unknown => {
      if (!bound) {
        if (!process.arch.includes('64')) throw new Error('Berth needs a 64-bit Node on Windows');
        // Binding it after a failure would overwrite that failure's code.
        getLastError ??= koffi().load('kernel32.dll').func('uint32_t GetLastError()');
        bound = koffi().load(name).func(prototype);
      }
      return bound(...args);
    };
  };
}

let getLastError: NativeFunction | undefined;

export function lastError(): number {
  return getLastError?.() ?? 0;
}

export const kernel32 = library('kernel32.dll');
export const closeHandle = kernel32('int CloseHandle(intptr_t handle)');
export const localFree = kernel32('intptr_t LocalFree(intptr_t memory)');
const openProcess = kernel32('intptr_t OpenProcess(uint32_t access, int inherit, uint32_t pid)');
const duplicateHandle = kernel32(
  'int DuplicateHandle(intptr_t from, intptr_t handle, intptr_t to, void *copy, uint32_t access, int inherit, uint32_t options)',
);
const readProcessMemory = kernel32(
  'int ReadProcessMemory(intptr_t process, intptr_t address, void *into, size_t size, void *read)',
);
const DUPLICATE_SAME_ACCESS = 2;

export function pointerAt(bytes: Buffer, offset: number = 0): number {
  return Number(bytes.readBigInt64LE(offset));
}

/** Gives a call `size` bytes to fill. Nothing if it fails. */
export function filled(size: number, call: (into: Buffer) => unknown): Buffer | undefined {
  const into = Buffer.alloc(size);
  return call(into) ? into : undefined;
}

/** For a call that answers with one handle or pointer. */
export function pointerFrom(call: (into: Buffer) => unknown): number | undefined {
  const into = filled(8, call);
  return into && pointerAt(into);
}

export function readMemory(process: Handle, address: number, size: number): Buffer | undefined {
  return filled(size, (into) => readProcessMemory(process, address, into, size, null));
}

/** While the handle is open, the pid can't pass to another process. */
export function withProcess<T>(pid: number, access: number, use: (handle: Handle) => T): T | undefined {
  // Windows ignores a pid's two lowest bits, so 1235 would open process 1232.
  const handle: Handle = pid > 0 && pid < 2 ** 32 && pid % 4 === 0 ? openProcess(access, 0, pid) : 0;
  if (!handle) return undefined;
  try {
    return use(handle);
  } finally {
    closeHandle(handle);
  }
}

/** A copy of one of this process's handles, which `owner`'s children inherit. */
export function inheritableCopy(handle: Handle, owner: Handle, access?: number): Handle | undefined {
  const options = access === undefined ? DUPLICATE_SAME_ACCESS : 0;
  return pointerFrom((copy) => duplicateHandle(SELF, handle, owner, copy, access ?? 0, 1, options));
}

/** A copy, for this process, of one of `owner`'s handles. */
export function copyFrom(owner: Handle, handle: Handle): Handle | undefined {
  return pointerFrom((copy) => duplicateHandle(owner, handle, SELF, copy, 0, 0, DUPLICATE_SAME_ACCESS));
}
