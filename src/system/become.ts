import { commands } from './commands.js';
export const { become } = commands;
