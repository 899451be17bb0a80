import { commands } from './commands.js';

export type { Ending } from './interface/commands.js';
export const { runInForeground } = commands;
