import { readText } from './files.js';
import type { ProcessStat } from './types.js';

/**
 * A process's memory without its mapped files, for the price of one short read. A page that it shares with a forked
 * child counts for both. Off Linux this is the table's figure, which on macOS leaves such files out already.
 */
export function anonymousMemory({ pid, rss }: ProcessStat): number {
  if (process.platform !== 'linux') return rss;
  const status = readText(`/proc/${pid}/status`);
  if (status === undefined) return 0;
  const parts = [...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)];
  return parts.reduce((total, [, kilobytes]) => total + Number(kilobytes) * 1024, 0);
}
