import type { Server, Socket } from 'node:net';

/** `unsure` is a full queue, or a sandbox's refusal. Neither shows that the listener has gone. */
export type Reach = 'accepts' | 'closed' | 'unsure';

/** Sockets that only this user can reach: files in a private directory, or named pipes. */
export interface LocalSockets {
  /** The most bytes that the path of the sockets' directory may have. */
  longestSocketDirectory: number;
  /** What to listen on. `name` may be up to 24 bytes long. */
  socketAddress(directory: string, name: string): string;
  /** Rejects with ENOENT or ECONNREFUSED if nothing listens, and with EACCES if it is not this user's. */
  dial(address: string): Promise<Socket>;
  /** Replaces whatever is at the address. The result tells whether the address still leads to `server`. */
  listenPrivately(server: Server, address: string): Promise<() => boolean>;
  /** Connects and hangs up. The kernel answers, so a listener that is busy passes too. */
  probeSocket(address: string): Promise<Reach>;
  socketExists(address: string): boolean;
  /** Removes a socket or a link, and leaves any other kind of file. */
  removeSocket(address: string): void;
  /** A second address for a listener, which others may delete without harm to the first. */
  aliasSocket(address: string, alias: string): string;
  /** Whether anyone is known to have connected since the last call, however briefly. */
  wasDialled(address: string): boolean;
}
