// Local sockets: files in a private directory, or on Windows named pipes.
import { chmodSync, lstatSync, readlinkSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { createConnection, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { attempt, errorCode } from './errors.js';
import { shortHash } from './hash.js';
import { macos, windows } from './systems.js';

/** `unsure` is a full queue, or a sandbox's refusal. Neither shows that the listener has gone. */
export type Reach = 'accepts' | 'closed' | 'unsure';

const PROBE_MS = 1000;

/** What to listen on. `name` may be up to 24 bytes long. */
export function socketAddress(directory: string, name: string): string {
  if (windows) return `\\\\.\\pipe\\berth-${shortHash(directory.toLowerCase())}-${name}`;
  return join(directory, `${name}.sock`);
}

/** Rejects with ENOENT or ECONNREFUSED if nothing listens, and with EACCES if it is not this user's. */
export function dial(address: string): Promise<Socket> {
  if (windows) return windows.connectPipe(address);
  return new Promise((resolve, reject) => {
    const socket = createConnection(address, () => resolve(socket)).on('error', reject);
  });
}

/** Replaces whatever is at the address. The result tells whether the address still leads to `server`. */
export async function listenPrivately(server: Server, address: string): Promise<() => boolean> {
  if (!windows) attempt(() => rmSync(address, { force: true }));
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(address, resolve));
  // Nobody can take a pipe's name away.
  if (windows) return windows.reservePipe(address).then(() => (): boolean => true);
  attempt(() => chmodSync(address, 0o600));
  const inode = (): number | undefined => attempt(() => statSync(address).ino);
  const own = inode();
  return (): boolean => inode() === own;
}

export function reachOf(error: unknown): Reach {
  return ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(errorCode(error) ?? '') ? 'closed' : 'unsure';
}

/** macOS refuses a connection to a full queue in the same words as one to a socket that nobody holds. */
function reachAfter(error: unknown, address: string): Reach {
  const refused = errorCode(error) === 'ECONNREFUSED';
  return refused && macos && macos.countSockets([address])?.get(address) !== 0 ? 'unsure' : reachOf(error);
}

/** Connects and hangs up. The kernel answers, so a listener that is busy passes too. A pipe is made private on the way. */
export function probeSocket(address: string): Promise<Reach> {
  if (windows) return windows.reservePipe(address, PROBE_MS).then((): Reach => 'accepts', reachOf);
  return new Promise((resolve) => {
    const finish = (reach: Reach): void => {
      socket?.destroy();
      resolve(reach);
    };
    const socket = attempt(() => createConnection({ path: address }, () => finish('accepts')));
    if (!socket) return resolve('closed');
    socket.setTimeout(PROBE_MS, () => finish('unsure')).on('error', (error) => finish(reachAfter(error, address)));
  });
}

export function socketExists(address: string): boolean {
  return windows ? windows.pipeExists(address) : !!attempt(() => statSync(address).isSocket());
}

/** Removes a socket or a link, and leaves any other kind of file. */
export function removeSocket(address: string): void {
  // A pipe goes with its last handle, and to examine one is to connect to it.
  const found = windows ? undefined : attempt(() => lstatSync(address));
  if (found?.isSocket() || found?.isSymbolicLink()) attempt(() => rmSync(address));
}

/** A second address for a listener, which others may delete without harm to the first. */
export function aliasSocket(address: string, alias: string): string {
  if (windows) return address;
  if (attempt(() => readlinkSync(alias)) !== address) {
    removeSocket(alias);
    attempt(() => symlinkSync(address, alias));
  }
  return alias;
}

/**
 * Whether anyone has connected since the last call, however briefly. Linux sets a socket's access time on connect, but
 * under `relatime` only if that is older than its other times, so it is wound back each time.
 */
export function wasDialled(address: string): boolean {
  const found = windows ? undefined : attempt(() => statSync(address));
  if (!found || found.atimeMs === 0) return false;
  return !!attempt(() => {
    utimesSync(address, 0, found.mtime);
    return true;
  });
}
