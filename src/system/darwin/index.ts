import type { DiskSource } from '../disk-types.js';
import type { ProcessSource } from '../types.js';
import { darwinDisks } from './disks.js';
import { kernel } from './libsystem.js';
import { darwinSource } from './source.js';

export { isInSandbox, machineId, processesPerUser } from './libsystem.js';
export { connectedPorts, countSockets, listeningPorts } from './lsof.js';
export const processes: ProcessSource = darwinSource(kernel);
export const disks: DiskSource = darwinDisks(kernel);
