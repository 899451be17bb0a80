import type { Commands } from './interface/commands.js';
import { linuxCommands } from './linux/commands.js';
import { otherSystem } from './other-system.js';

export const commands: Commands = otherSystem?.commands ?? linuxCommands;

export const { runInForeground, become, spawnDetached, outputOf, wordsForHelper, launchFields } = commands;
export const { closeInheritedDescriptors, retitle } = commands;
