import { system } from './source.js';
export const coresOf = (pid: number): number[] => system.resources.coresOf?.(pid) ?? [];
export const confineToCores = (pid: number, cores: readonly number[]): void =>
  system.resources.confineToCores?.(pid, cores);
