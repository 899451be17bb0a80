import type { Hook } from '../adapter.js';
import { pluginHook } from '../adoption.js';

export const opencodeHook: Hook = pluginHook('opencode');
