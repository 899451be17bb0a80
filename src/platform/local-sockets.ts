import { lstatSync, readlinkSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { attempt, errorCode } from '../text/errors.js';

/** `unsure` is a full queue, or a sandbox's refusal. Neither shows that the listener has gone. */
export type Reach = 'accepts' | 'closed' | 'unsure';

const PROBE_MS = 1000;

/** What to listen on. `name` may be up to 24 bytes long. */
export function socketAddress(directory: string, name: string): string {
  return join(directory, `${name}.sock`);
}

export function reachOf(error: unknown): Reach {
  return ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(errorCode(error) ?? '') ? 'closed' : 'unsure';
}

/** Connects and hangs up. The kernel answers, so a listener that is busy passes too. */
export function probeSocket(address: string): Promise<Reach> {
  return new Promise((resolve) => {
    const finish = (reach: Reach): void => {
      socket.destroy();
      resolve(reach);
    };
    const socket = createConnection({ path: address }, () => finish('accepts'));
    socket.setTimeout(PROBE_MS, () => finish('unsure')).on('error', (error) => finish(reachOf(error)));
  });
}

export function socketExists(address: string): boolean {
  return !!attempt(() => statSync(address).isSocket());
}

/** Removes a socket or a link, and leaves any other kind of file. */
export function removeSocket(address: string): void {
  const found = attempt(() => lstatSync(address));
  if (found?.isSocket() || found?.isSymbolicLink()) attempt(() => rmSync(address));
}

/** A second address for a listener, which others may delete without harm to the first. */
export function aliasSocket(address: string, alias: string): string {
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
  const found = attempt(() => statSync(address));
  if (!found || found.atimeMs === 0) return false;
  return !!attempt(() => {
    utimesSync(address, 0, found.mtime);
    return true;
  });
}
