import type { Hook } from '../adapter.js';
import { pluginHook } from '../adoption.js';

export const piHook: Hook = pluginHook('pi');
