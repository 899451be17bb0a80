import * as v from 'valibot';
import { parseDuration } from '../../text/units.js';
import { AUTO, MEMORY_LIMIT_FORMS, parseMemoryLimit } from '../memory-limit.js';
import { count, fromText, type Section, type Setting } from '../setting.js';
import { DISK_FLOOR } from './disk-floor.js';

export const DEFAULT_CALL_TASKS = 8192;

const MEMORY_LIMIT: Setting<number> = {
  schema: fromText(parseMemoryLimit),
  allowed: MEMORY_LIMIT_FORMS,
  fallback: AUTO,
  unit: 'bytes',
};

const TIME_LIMIT: Setting<number | 'off'> = {
  schema: v.pipe(
    fromText((text) => (/^(off|false|0)$/.test(text) ? 'off' : parseDuration(text))),
    v.check((limit) => limit === 'off' || limit >= 1000),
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
