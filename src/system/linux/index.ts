import type { System } from '../interface/system.js';
import { linuxCommands } from './commands.js';
import { linuxDescriptors } from './descriptors.js';
import { linuxDiagnostics } from './diagnostics.js';
import { linuxDisks } from './disks.js';
import { linuxHost } from './host.js';
import { linuxLocks } from './leases.js';
import { linuxLocalSockets } from './local-sockets.js';
import { linuxProcesses } from './processes.js';
import { linuxResources } from './resources.js';

export const system: System = {
  host: linuxHost,
  localSockets: linuxLocalSockets,
  commands: linuxCommands,
  locks: linuxLocks,
  processes: linuxProcesses,
  resources: linuxResources,
  descriptors: linuxDescriptors,
  disks: linuxDisks,
  diagnostics: linuxDiagnostics,
};
