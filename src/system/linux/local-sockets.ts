import type { LocalSockets } from '../interface/local-sockets.js';
import { posixLocalSockets } from '../posix/local-sockets.js';

/** Linux answers EAGAIN when a listener's queue is full, so a refusal shows that nobody holds the socket. */
export const linuxLocalSockets: LocalSockets = posixLocalSockets(() => false);
