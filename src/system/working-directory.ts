import { system } from './source.js';
export const workingDirectoryOf = system.processes.workingDirectory;
