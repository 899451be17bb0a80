import { machineMemory } from '../../platform/memory.js';
import { count, type Section, size } from '../setting.js';
import { DISK_FLOOR } from './disk-floor.js';

const GIB = 1024 ** 3;
export const DEFAULT_CALL_TASKS = 8192;

export function defaultCallMemory(total: number): number {
  return Math.floor(Math.max(0.25 * total, Math.min(6 * GIB, 0.6 * total)));
}

export const LIMIT_SETTINGS = {
  call_memory: size(defaultCallMemory(machineMemory())),
  call_tasks: count(DEFAULT_CALL_TASKS),
  tree_memory: size(Math.floor(0.7 * machineMemory())),
  tree_tasks: count(32_768),
  total_memory: size(Math.floor(0.8 * machineMemory())),
  disk_floor: DISK_FLOOR,
  max_depth: count(5),
  max_agents: count(32),
} satisfies Section;
