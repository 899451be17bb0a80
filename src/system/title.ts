export { SUPERVISOR_TITLE } from './anchor.js';
export { retitle } from './commands.js';
