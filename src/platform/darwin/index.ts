import type { ProcessSource } from '../types.js';
import { kernel } from './libsystem.js';
import { darwinSource } from './source.js';

export { machineId } from './libsystem.js';
export { countSockets, listeningPorts } from './lsof.js';
export const processes: ProcessSource = darwinSource(kernel);
