import { system } from './source.js';
export const hasLostTerminal = (pid: number): boolean => !!system.descriptors.hasLostTerminal?.(pid);
