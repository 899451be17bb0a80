import * as v from 'valibot';
import { AUTO, MEMORY_LIMIT_FORMS, parseMemoryLimit } from '../memory-limit.js';
import { count, type Section, type Setting } from '../setting.js';
import { DISK_FLOOR } from './disk-floor.js';

export const DEFAULT_CALL_TASKS = 8192;

const MEMORY_LIMIT: Setting<number> = {
  schema: v.pipe(
    v.union([v.string(), v.number(), v.literal(false)]),
    v.transform((value) => parseMemoryLimit(String(value)) ?? Number.NaN),
    v.number(),
  ),
  allowed: MEMORY_LIMIT_FORMS,
  fallback: AUTO,
  unit: 'bytes',
};

export const LIMIT_SETTINGS = {
  call_memory: MEMORY_LIMIT,
  call_tasks: count(DEFAULT_CALL_TASKS),
  tree_memory: MEMORY_LIMIT,
  tree_tasks: count(32_768),
  total_memory: MEMORY_LIMIT,
  disk_floor: DISK_FLOOR,
  max_depth: count(5),
  max_agents: count(32),
} satisfies Section;
