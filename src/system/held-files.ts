import { descriptors } from './descriptors.js';
import { known } from './reading.js';
export const filesHeldBy = (pid: number): string[] => known(descriptors.filesHeldBy?.(pid)) ?? [];
