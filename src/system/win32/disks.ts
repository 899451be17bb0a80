import { spaceAt } from '../disk-space.js';
import type { Mount, SeenFile, Written } from '../disk-types.js';
import { bestEffort } from '../errors.js';
import type { DiskSource } from '../interface/disks.js';
import { fileAt } from '../seen-file.js';
import {
  closeHandle,
  copyFrom,
  filled,
  type Handle,
  kernel32,
  library,
  PROCESS,
  pointerAt,
  withProcess,
} from './api.js';

const getDrives = kernel32('uint32_t GetLogicalDrives()');
const getDriveType = kernel32('uint32_t GetDriveTypeW(str16 root)');
const getFileType = kernel32('uint32_t GetFileType(intptr_t file)');
const getPath = kernel32(
  'uint32_t GetFinalPathNameByHandleW(intptr_t file, void *path, uint32_t size, uint32_t flags)',
);
const getCounters = kernel32('int GetProcessIoCounters(intptr_t process, void *counters)');
const queryObject = library('ntdll.dll')(
  'int NtQueryObject(intptr_t handle, int kind, void *into, uint32_t size, void *needed)',
);

const [DRIVE_FIXED, FILE_TYPE_DISK, WRITE_OR_APPEND, OBJECT_BASICS] = [3, 1, 0x6, 0];
const OBJECT = { size: 56, access: 4 } as const;
const IO = { size: 48, writes: 8, others: 16, bytes: 32 } as const;
/** Handles are multiples of four, and low ones are reused first. So a long run of free ones is taken for the end. */
const MAX_FREE_RUN = 128;
const MAX_HANDLE = 4 * 4096;

const pathBuffer = Buffer.alloc(2 * 32_768);
let table: { drives: number; mounts: Mount[] } | undefined;

function mounts(): Mount[] {
  const drives: number = getDrives();
  if (drives === table?.drives) return table.mounts;
  const roots = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'].flatMap((letter, bit) => (drives & (1 << bit) ? `${letter}:\\` : []));
  const fixed = roots.filter((root) => getDriveType(root) === DRIVE_FIXED);
  table = { drives, mounts: fixed.map((path) => ({ path, volume: path, inMemory: false })) };
  return table.mounts;
}

/** The type is asked first, because asking a pipe for its name waits for whoever is reading it. */
function pathIfWritten(handle: Handle): string | undefined {
  if (getFileType(handle) !== FILE_TYPE_DISK) return undefined;
  const basics = filled(OBJECT.size, (into) => queryObject(handle, OBJECT_BASICS, into, OBJECT.size, null) >= 0);
  if (!basics || !(basics.readUInt32LE(OBJECT.access) & WRITE_OR_APPEND)) return undefined;
  const length: number = getPath(handle, pathBuffer, pathBuffer.length / 2, 0);
  return pathBuffer.toString('utf16le', 0, 2 * length).replace(/^\\\\\?\\/, '') || undefined;
}

function pathsWrittenBy(owner: Handle): string[] {
  const paths: string[] = [];
  for (let handle = 4, free = 0; free < MAX_FREE_RUN && handle <= MAX_HANDLE; handle += 4) {
    const copy = copyFrom(owner, handle);
    free = copy ? 0 : free + 1;
    if (!copy) continue;
    const path = bestEffort([], () => pathIfWritten(copy));
    closeHandle(copy);
    if (path) paths.push(path);
  }
  return paths;
}

function openForWriting(pid: number, isWanted: (path: string) => boolean): SeenFile[] {
  const paths = withProcess(pid, PROCESS.duplicate, pathsWrittenBy) ?? [];
  return paths.filter(isWanted).flatMap((path) => fileAt(path) ?? []);
}

function written(pid: number): Written | undefined {
  const counters = withProcess(pid, PROCESS.query, (handle) => filled(IO.size, (into) => getCounters(handle, into)));
  // Wine answers with zeros. On Windows no process starts without some operation.
  if (!counters || pointerAt(counters, IO.others) === 0) return undefined;
  return { toDisk: undefined, toAnything: pointerAt(counters, IO.bytes), operations: pointerAt(counters, IO.writes) };
}

export const disks: DiskSource = {
  mounts,
  spaceAt,
  openForWriting,
  written,
  printing: (pids): number[] => [...pids],
  mappedMemory: undefined,
};
