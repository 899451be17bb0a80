import type { Commands } from './commands.js';
import type { Descriptors } from './descriptors.js';
import type { Diagnostics } from './diagnostics.js';
import type { DiskSource } from './disks.js';
import type { Host } from './host.js';
import type { LocalSockets } from './local-sockets.js';
import type { Locks } from './locks.js';
import type { Processes } from './processes.js';
import type { Resources } from './resources.js';

/**
 * All that Berth needs of an operating system. No member is optional, so a platform that lacks a call has to say so by
 * giving `undefined` for it. It comes in parts so that a quick command's bundle holds only those that it uses.
 */
export interface System {
  host: Host;
  localSockets: LocalSockets;
  commands: Commands;
  locks: Locks;
  processes: Processes;
  resources: Resources;
  descriptors: Descriptors;
  disks: DiskSource;
  diagnostics: Diagnostics | undefined;
}
