import { execFile } from 'node:child_process';
import { constants, openSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { promisify } from 'node:util';
import { bestEffort } from '../../system/errors.js';

const POLL_MS = 5;

/** Node cannot make a named pipe itself. */
export async function makePipes(paths: string[], PATH: string, signal: AbortSignal): Promise<void> {
  await promisify(execFile)('mkfifo', ['-m', '600', ...paths], { env: { PATH }, signal });
}

/** Reads a named pipe until the returned function is called, which first hands over what is still in it. */
export function readPipe(path: string, take: (chunk: Buffer) => void): () => void {
  // Holding the writing end too means that no writer's close looks like the end.
  const fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  const socket = new Socket({ fd, readable: true, writable: false });
  socket.on('data', take).on('error', () => {});
  const buffer = Buffer.allocUnsafe(65_536);
  const drain = (): void => {
    // A pipe holds at most 64 KiB. The bound is for a stray that keeps writing.
    for (let reads = 0; reads < 16 && !socket.destroyed; reads++) {
      const length = bestEffort(['EAGAIN'], () => readSync(fd, buffer));
      if (!length) break;
      take(Buffer.from(buffer.subarray(0, length)));
    }
  };
  // On macOS a pipe holds 8,192 bytes and wakes its reader only once a write returns, which a larger write never would.
  const polling = setInterval(drain, POLL_MS);
  return () => {
    clearInterval(polling);
    drain();
    socket.destroy();
  };
}
