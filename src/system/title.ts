import { commands } from './commands.js';
export const SUPERVISOR_TITLE = 'berth-supervisor';
export const { retitle } = commands;
