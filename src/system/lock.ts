import { commands } from './commands.js';
import { locks } from './locks.js';

export type { Lock } from './interface/locks.js';
export const { tryLock } = locks;
export const { closeInheritedDescriptors } = commands;
