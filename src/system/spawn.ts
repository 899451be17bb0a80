import { commands } from './commands.js';
export const { spawnDetached } = commands;
