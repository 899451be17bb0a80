import type { Commands } from './interface/commands.js';
import { linuxCommands } from './linux/commands.js';
import { partOfSystem } from './other-system.js';

export const commands: Commands = partOfSystem('commands', linuxCommands);

export const { runInForeground, become, spawnDetached, outputOf, wordsForHelper, launchFields } = commands;
export const { closeInheritedDescriptors, retitle } = commands;
