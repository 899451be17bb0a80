import { closeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { Identity } from '../types.js';
import { stat } from './proc.js';
import { openPidfd } from './syscalls.js';

interface PipeBinding {
  Pipe: new (type: number) => { open(fd: number): number };
  constants: { SOCKET: number };
}

/** Node's public API wraps only descriptors that it recognises, and its pipe handle takes any. */
function wrapDescriptor(fd: number): Socket | undefined {
  try {
    const { Pipe, constants } = (process as unknown as { binding(name: string): PipeBinding }).binding('pipe_wrap');
    const handle = new Pipe(constants.SOCKET);
    if (handle.open(fd) !== 0) return undefined;
    return new Socket({ handle, readable: true, writable: false } as SocketConstructorOpts);
  } catch {
    // A Node without that binding costs only speed, because the caller then polls.
    return undefined;
  }
}

/** A pidfd becomes readable when its process exits. The read then fails, which closes the socket. */
export function watchExit(target: Identity, onExit: () => void): (() => void) | undefined {
  const pidfd = openPidfd(target.pid);
  if (pidfd === undefined) return undefined;
  const socket = stat(target.pid)?.start === target.start ? wrapDescriptor(pidfd) : undefined;
  if (!socket) return void closeSync(pidfd);
  socket.on('error', () => {}).on('close', onExit);
  socket.unref().resume();
  return (): void => void socket.off('close', onExit).destroy();
}
