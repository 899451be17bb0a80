import type { Hook } from '../adapter.js';
import { pluginHook } from '../adoption.js';
import { SHIMS } from './adapter.js';

export const opencodeHook: Hook = pluginHook('opencode', SHIMS);
