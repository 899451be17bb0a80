import { system } from './source.js';
export const programPathOf = system.processes.programPath;
