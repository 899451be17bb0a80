import { host } from './host.js';
import { locks } from './locks.js';

export type { Hold } from './interface/locks.js';
export const SCRIPT_LIMIT: number = host.longestScript;
export const { openAlone, hasWriter, stillHasWriter, lockDirectory } = locks;
