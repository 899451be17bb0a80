import { host } from './host.js';

export { isExecutable } from './executable.js';
export { findProgram, transparentShell } from './host.js';
export const SYSTEM_PATH: string = host.systemPath;
export const HAS_SH: boolean = host.runsShellScripts;
