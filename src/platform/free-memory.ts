import { freemem, totalmem } from 'node:os';
import { readText } from './files.js';
import { machineMemory } from './memory.js';
import { macos } from './systems.js';

/** What a container's limit leaves. Its file cache does not count as used, since the kernel would reclaim that. */
function freeInContainer(): number {
  const limit = machineMemory();
  const counters = limit < totalmem() ? readText('/sys/fs/cgroup/memory.stat') : undefined;
  if (!counters || Number(readText('/sys/fs/cgroup/memory.max')) !== limit) return Number.POSITIVE_INFINITY;
  const held = [...counters.matchAll(/^(?:anon|shmem) (\d+)/gm)].reduce((total, [, bytes]) => total + Number(bytes), 0);
  return Math.max(0, limit - held);
}

/** The memory that programs could still take without pushing others out. Nothing where the system does not say. */
export function freeMemory(): number | undefined {
  // Node counts only unused pages on macOS, which keeps hardly any.
  if (macos) {
    const percent = macos.freeMemoryPercent();
    return percent === undefined ? undefined : (totalmem() * percent) / 100;
  }
  return Math.min(freemem(), freeInContainer());
}
