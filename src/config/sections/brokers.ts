import { machineMemory } from '../../platform/memory.js';
import { count, duration, flag, type Section, size } from '../setting.js';
import { defaultCallMemory } from './limits.js';

export const BROKER_SETTINGS = {
  memory: size(defaultCallMemory(machineMemory())),
  tasks: count(8192),
  idle: duration(10 * 60_000),
  start_timeout: duration(30_000),
  drain: duration(10_000),
  start_from_sandbox: flag(false),
} satisfies Section;
