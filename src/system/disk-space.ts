import { statfsSync } from 'node:fs';
import type { Space } from './disk-types.js';
import { bestEffort, DENIED, MISSING } from './errors.js';

export function spaceAt(path: string): Space | undefined {
  const found = bestEffort([...MISSING, ...DENIED], () => statfsSync(path));
  return found?.blocks ? { total: found.blocks * found.bsize, free: found.bavail * found.bsize } : undefined;
}
