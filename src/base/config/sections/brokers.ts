import { machineMemory } from '../../../system/memory.js';
import { count, duration, flag, type Section, size } from '../setting.js';

/** A quarter of the machine, but at least the smaller of 6 GiB and 60%. */
function defaultMemory(total: number): number {
  return Math.floor(Math.max(0.25 * total, Math.min(6 * 1024 ** 3, 0.6 * total)));
}

export const BROKER_SETTINGS = {
  memory: size(defaultMemory(machineMemory())),
  tasks: count(8192),
  idle: duration(10 * 60_000),
  start_timeout: duration(30_000),
  drain: duration(10_000),
  start_from_sandbox: flag(false),
} satisfies Section;
