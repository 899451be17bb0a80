import type { LocalSockets } from './interface/local-sockets.js';
import { linuxLocalSockets } from './linux/local-sockets.js';
import { partOfSystem } from './other-system.js';

export const localSockets: LocalSockets = partOfSystem('localSockets', linuxLocalSockets);

export { reachOf } from './connect-errors.js';
export const {
  socketAddress,
  dial,
  listenPrivately,
  probeSocket,
  socketExists,
  removeSocket,
  aliasSocket,
  wasDialled,
} = localSockets;
