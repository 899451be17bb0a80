import { count, duration, flag, type Section, size } from '../config/setting.js';
import { defaultCallMemory } from '../limits/settings.js';
import { machineMemory } from '../platform/memory.js';

export const BROKER_SETTINGS = {
  memory: size(defaultCallMemory(machineMemory())),
  tasks: count(8192),
  idle: duration(10 * 60_000),
  start_timeout: duration(30_000),
  drain: duration(10_000),
  start_from_sandbox: flag(false),
} satisfies Section;
