import { closeSync } from 'node:fs';
import { dirname } from 'node:path';
import { sleepSync } from '../../system/clock.js';
import type { Hold } from '../../system/interface/locks.js';
import { lockDirectory } from '../../system/locks.js';

const held = new Set<string>();

export function retry(take: () => Hold, deadline: number): Hold {
  for (;;) {
    const hold = take();
    if (hold !== 'busy' || Date.now() >= deadline) return hold;
    sleepSync(1 + Math.random() * 4);
  }
}

/** Makes Berth's own edits in one directory take turns. Undefined when the turn did not come in time. */
export function inTurn<T>(file: string, deadline: number, work: () => T): T | undefined {
  const directory = dirname(file);
  if (held.has(directory)) return work();
  const hold = retry(() => lockDirectory(directory), deadline);
  if (hold === 'busy') return undefined;
  held.add(directory);
  try {
    return work();
  } finally {
    held.delete(directory);
    if (hold !== 'unsupported') closeSync(hold.fd);
  }
}
