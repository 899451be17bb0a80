import * as v from 'valibot';
import { parseDuration } from '../../text/units.js';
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

const TIME_LIMIT: Setting<number | 'off'> = {
  schema: v.pipe(
    v.union([v.string(), v.number(), v.literal(false)]),
    v.transform((value) => (/^(off|false|0)$/.test(String(value).trim()) ? 'off' : parseDuration(String(value)))),
    v.union([v.literal('off'), v.pipe(v.number(), v.minValue(1000))]),
  ),
  allowed: 'a time of at least a second, such as 90s or 30m, or "off"',
  fallback: 'off',
  unit: 'milliseconds',
};

export const LIMIT_SETTINGS = {
  call_memory: MEMORY_LIMIT,
  call_tasks: count(DEFAULT_CALL_TASKS),
  call_time: TIME_LIMIT,
  tree_memory: MEMORY_LIMIT,
  tree_tasks: count(32_768),
  total_memory: MEMORY_LIMIT,
  disk_floor: DISK_FLOOR,
  max_depth: count(5),
  max_agents: count(32),
} satisfies Section;
