import type { Engine } from '../../engine/engine.js';
import { knownName } from '../../engine/names.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { isCallHelper } from '../../system/call-helper.js';
import { printable } from '../../system/printable.js';
import { known } from '../../system/reading.js';

/**
 * Names the process that keeps a call's output open, for the blank in the helper's line. It is the oldest of the
 * session's that can write to the call's copier. Empty if that can't be told.
 */
export function nameOutputHolder({ census, source }: Engine, session: string, copier: number): string {
  const candidates = census.latest.judgement
    .verdictsOf(session)
    .map((verdict) => verdict.process)
    .filter(({ argv }) => !isCallHelper(argv))
    .sort(oldestFirst);
  const channels = known(source.channels?.([copier, ...candidates.map(({ pid }) => pid)]));
  const writingEnds = new Set(channels?.get(copier)?.map(({ farEnd }) => farEnd));
  const holds = ({ pid }: ProcessInfo): boolean => !!channels?.get(pid)?.some(({ end }) => writingEnds.has(end));
  const holder = candidates.find(holds);
  return holder ? ` (${printable(knownName(holder))}, pid ${holder.pid})` : '';
}
