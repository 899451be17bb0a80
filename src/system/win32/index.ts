export { isElevated, registryEnvironment, reserveDirectory } from './account.js';
export { findCommand, resolveCommand, systemDirectory } from './commands.js';
export { disks } from './disks.js';
export { Job } from './job.js';
export { connectPipe, pipeExists, reservePipe } from './pipes.js';
export { listeningPorts } from './ports.js';
export { isConsoleHost, KEPT_VARIABLE, processes } from './source.js';
export { startAgent } from './start.js';
export { lookUp } from './variables.js';
