// Sockets as files in a private directory.
import { chmodSync, lstatSync, readlinkSync, rmSync, type Stats, statSync, symlinkSync, utimesSync } from 'node:fs';
import { createConnection, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { PROBE_MS, reachOf } from '../connect-errors.js';
import { bestEffort, DENIED, errorCode, MISSING } from '../errors.js';
import type { LocalSockets, Reach } from '../interface/local-sockets.js';

/** A socket can go at any moment, and a plugin's may lie in a folder that is closed to Berth. */
function ifReachable<T>(operation: () => T): T | undefined {
  return bestEffort([...MISSING, ...DENIED], operation);
}

function statusOf(address: string): Stats | undefined {
  return ifReachable(() => statSync(address));
}

function dial(address: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = createConnection(address, () => resolve(socket)).on('error', reject);
  });
}

async function listenPrivately(server: Server, address: string): Promise<() => boolean> {
  ifReachable(() => rmSync(address));
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(address, resolve));
  ifReachable(() => chmodSync(address, 0o600));
  const own = statusOf(address)?.ino;
  return (): boolean => statusOf(address)?.ino === own;
}

function removeSocket(address: string): void {
  const found = ifReachable(() => lstatSync(address));
  if (found?.isSocket() || found?.isSymbolicLink()) ifReachable(() => rmSync(address));
}

function aliasSocket(address: string, alias: string): string {
  if (bestEffort([...MISSING, 'EINVAL'], () => readlinkSync(alias)) !== address) {
    removeSocket(alias);
    bestEffort([...MISSING, 'EEXIST'], () => symlinkSync(address, alias));
  }
  return alias;
}

/** Linux sets the access time on connect, but under `relatime` only if it is the oldest, so it is wound back each time. */
function wasDialled(address: string): boolean {
  const found = statusOf(address);
  if (!found || found.atimeMs === 0) return false;
  return !!ifReachable(() => {
    utimesSync(address, 0, found.mtime);
    return true;
  });
}

/** `mayBeHeld` is asked after a refusal, since macOS refuses in the same words when a listener's queue is full. */
export function posixLocalSockets(mayBeHeld: (address: string) => boolean): LocalSockets {
  const probeSocket = (address: string): Promise<Reach> =>
    new Promise((resolve) => {
      const finish = (reach: Reach): void => {
        socket?.destroy();
        resolve(reach);
      };
      const socket = bestEffort([], () => createConnection({ path: address }, () => finish('accepts')));
      if (!socket) return resolve('closed');
      socket.setTimeout(PROBE_MS, () => finish('unsure'));
      socket.on('error', (error) =>
        finish(errorCode(error) === 'ECONNREFUSED' && mayBeHeld(address) ? 'unsure' : reachOf(error)),
      );
    });
  return {
    // macOS allows 104 bytes for a socket's path. This leaves 30 for its name.
    longestSocketDirectory: 72,
    socketAddress: (directory, name) => join(directory, `${name}.sock`),
    dial,
    listenPrivately,
    probeSocket,
    socketExists: (address) => !!statusOf(address)?.isSocket(),
    removeSocket,
    aliasSocket,
    wasDialled,
  };
}
