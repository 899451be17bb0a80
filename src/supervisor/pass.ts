import { containFault, logFault } from '../base/log/faults.js';
import type { Survey } from '../engine/census.js';
import { leastOf } from '../engine/containment/breach.js';
import type { Engine, Participant } from '../engine/engine.js';
import type { Usage } from '../system/types.js';

export interface PassResult {
  survey: Survey;
  /** How much the machine's use could grow before some cap is passed. */
  headroom: Usage;
}

/**
 * One pass: read the machine into a value, let each participant decide and act on it, and take every stop one step
 * further. With `tidy`, it reads every process and clears up afterwards. It waits for nothing and sets no timer.
 */
export function runPass(
  { census, reaper }: Pick<Engine, 'census' | 'reaper'>,
  participants: readonly Participant[],
  tidy: boolean,
): PassResult {
  const ending = participants.flatMap((one) => containFault('reading', () => one.read?.()) ?? []);
  // A signal rests on what a process is now, and not on what it was when it was first seen.
  const fresh = [...ending, ...reaper.beginning];
  const survey = census.survey({ fresh, thorough: tidy || fresh.length > 0 || reaper.isConcluding });
  const headrooms = participants.flatMap((one) => containFault('acting', () => one.act?.(census.latest)) ?? []);
  reaper.advance(census.latest, (error) => logFault('stopping processes', error));
  if (tidy) for (const one of participants) containFault('tidying', () => one.tidy?.(census.latest));
  return { survey, headroom: leastOf(headrooms) };
}
