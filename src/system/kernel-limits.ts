import type { KernelLimits } from './interface/resources.js';
import { system } from './source.js';

export type { JobObjects } from './interface/resources.js';
export const kernelLimits = (): KernelLimits => system.resources.kernelLimits;
export const processesPerUser = (): number | undefined => system.resources.processesPerUser?.();
