import { system } from './source.js';
export const isSandboxed = (pid: number, other: number = process.pid): boolean =>
  system.processes.isSandboxed(pid, other);
