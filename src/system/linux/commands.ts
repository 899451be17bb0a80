import type { Commands } from '../interface/commands.js';
import { posixCommands } from '../posix/commands.js';
import { stat } from './proc.js';

const FIONCLEX = 0x5450;

export const linuxCommands: Commands = posixCommands(FIONCLEX, { stat });
