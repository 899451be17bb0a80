import { host } from './host.js';
export const memoryDirectory = (): string | undefined => host.memoryDirectory?.();
