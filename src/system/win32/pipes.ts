import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROBE_MS, reachOf } from '../connect-errors.js';
import { shortHash } from '../hash.js';
import type { LocalSockets, Reach } from '../interface/local-sockets.js';
import { libc } from '../native.js';
import { isOwn, reserveObject } from './account.js';
import { closeHandle, ERROR, type Handle, INVALID_HANDLE, kernel32, lastError } from './api.js';

const createFile = kernel32(
  'intptr_t CreateFileW(str16 name, uint32_t access, uint32_t share, void *security, uint32_t disposition, uint32_t flags, intptr_t model)',
);
const waitForPipe = kernel32('int WaitNamedPipeW(str16 name, uint32_t ms)');
// Node's own, since each C runtime in a process has its own table of descriptors.
const descriptorFor = libc('int uv_open_osfhandle(intptr_t handle)');

const READ_WRITE = 0xc000_0000;
const READ_AND_WRITE_ACCESS_LIST = 0x6_0000;
const OPEN_EXISTING = 3;
/** Overlapped, and the server may learn who the client is but not act as it. */
const FLAGS = 0x4000_0000 + 0x10_0000 + 0x1_0000;
const BUSY_WAIT_MS = 5000;

function failure(code: string, name: string): Error {
  return Object.assign(new Error(`connect ${code} ${name}`), { code });
}

async function openPipe(name: string, access: number, waitMs: number): Promise<Handle> {
  for (const deadline = Date.now() + waitMs; Date.now() < deadline; await sleep(10)) {
    const handle: Handle = createFile(name, access, 0, null, OPEN_EXISTING, FLAGS, 0);
    if (handle !== INVALID_HANDLE) return handle;
    const error = lastError();
    if (error !== ERROR.pipeBusy) throw failure(error === ERROR.denied ? 'EACCES' : 'ENOENT', name);
  }
  throw failure('EAGAIN', name);
}

/** Any user may make a pipe of any free name, so the owner is checked on the very handle that will be used. */
async function connectPipe(name: string): Promise<Socket> {
  const handle = await openPipe(name, READ_WRITE, BUSY_WAIT_MS);
  const own = isOwn(handle);
  if (own) return new Socket({ fd: descriptorFor(handle), readable: true, writable: true });
  closeHandle(handle);
  // Under Wine a pipe has no owner until it has been reserved.
  throw failure(own === undefined ? 'EAGAIN' : 'EACCES', name);
}

/** Node makes a pipe that everyone may open for reading, and offers no way to say otherwise. */
async function reservePipe(name: string, waitMs: number = BUSY_WAIT_MS): Promise<void> {
  const handle = await openPipe(name, READ_WRITE + READ_AND_WRITE_ACCESS_LIST, waitMs);
  const reserved = isOwn(handle) !== false && reserveObject(handle);
  closeHandle(handle);
  if (!reserved) throw failure('EACCES', name);
}

export const pipes: LocalSockets = {
  longestSocketDirectory: Number.POSITIVE_INFINITY,
  socketAddress: (directory, name) => `\\\\.\\pipe\\berth-${shortHash(directory.toLowerCase())}-${name}`,
  dial: connectPipe,
  async listenPrivately(server, name): Promise<() => boolean> {
    await new Promise<void>((resolve, reject) => server.on('error', reject).listen(name, resolve));
    await reservePipe(name);
    // Nobody can take a pipe's name away.
    return () => true;
  },
  // The pipe is made private on the way.
  probeSocket: (name) => reservePipe(name, PROBE_MS).then((): Reach => 'accepts', reachOf),
  socketExists: (name) => !!waitForPipe(name, 1) || lastError() === ERROR.timedOut,
  // A pipe goes with its last handle.
  removeSocket(): void {},
  aliasSocket: (name) => name,
  wasDialled: () => false,
};
