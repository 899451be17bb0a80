import type { ProcessSource } from '../types.js';
import { type Kernel, KINFO_PROC, UNIQUE_IDS } from './kernel.js';

const MOST_REMEMBERED = 4096;
const LAUNCHD = 1;

/**
 * One of Apple's programs that is started with its descriptors closed has no mark at all, and once it is orphaned it has
 * no ancestry either. Until its next exec the kernel still names the parent that it was born to, so it gets the marks
 * that were read from that parent.
 */
export function withMarksOfBirthParent(
  kernel: Kernel,
  environment: ProcessSource['environment'],
): ProcessSource['environment'] {
  const marksById = new Map<bigint, Record<string, string>>();
  return (pid, names): Record<string, string> => {
    const found = environment(pid, names);
    const ids = names?.includes('BERTH_SESSION') ? kernel.uniqueIds(pid) : undefined;
    if (!ids) return found;
    const { BERTH_SESSION, BERTH_CALL } = found;
    if (BERTH_SESSION) {
      marksById.set(ids.readBigUInt64LE(UNIQUE_IDS.own), { BERTH_SESSION, ...(BERTH_CALL && { BERTH_CALL }) });
      const [oldest] = marksById.keys();
      if (marksById.size > MOST_REMEMBERED && oldest !== undefined) marksById.delete(oldest);
      return found;
    }
    const inherited = marksById.get(ids.readBigUInt64LE(UNIQUE_IDS.parent));
    // A process that shows its variables without the marker was set free on purpose, as by `berth keep`.
    const isHidden = inherited && Object.keys(environment(pid)).length === 0;
    return isHidden && kernel.process(pid)?.readInt32LE(KINFO_PROC.ppid) === LAUNCHD ? inherited : found;
  };
}
