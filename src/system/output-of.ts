import type { BigIntStats } from 'node:fs';
import { known } from './reading.js';
import { system } from './source.js';
export const isOutputOf = (pid: number, file: BigIntStats): boolean | undefined =>
  known(system.descriptors.isOutputOf?.(pid, file));
