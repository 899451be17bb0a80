import { containFault } from '../base/log/faults.js';
import type { Survey } from '../engine/census.js';
import { leastOf } from '../engine/containment/breach.js';
import type { Decision, Engine, Participant } from '../engine/engine.js';
import type { Usage } from '../system/types.js';

export interface PassResult {
  survey: Survey;
  /** How much the machine's use could grow before some cap is passed. */
  headroom: Usage;
}

/** How the log names each step if it meets a fault. */
const DOING = { decide: 'deciding', guard: 'applying the limits', followUp: 'following up' } as const;

/**
 * One pass: read the machine into a value, ask the life cycles and then the guards about it, and hand their stops to
 * the enforcer. With `tidy`, it reads every process and clears up afterwards. It waits for nothing and sets no timer.
 */
export function runPass(
  { census, enforcer }: Pick<Engine, 'census' | 'enforcer'>,
  participants: readonly Participant[],
  tidy: boolean,
): PassResult {
  const ask = (step: keyof typeof DOING, about: Survey): Decision[] =>
    participants.flatMap((one) => containFault(DOING[step], () => one[step]?.(about)) ?? []);

  const ending = participants.flatMap((one) => containFault('reading', () => one.read?.()) ?? []);
  // A signal rests on what a process is now, and not on what it was when it was first seen.
  const fresh = [...ending, ...enforcer.beginning];
  const survey = census.survey({ fresh, thorough: tidy || fresh.length > 0 || enforcer.isConcluding });
  const decided = ask('decide', survey);
  // The reading is the same, but a process that has just been spared, kept or named an agent has a new owner.
  const settled = census.current();
  const decisions = [...decided, ...ask('guard', settled), ...ask('followUp', settled)];
  enforcer.enforce(decisions.flatMap(({ stops = [] }) => stops));
  enforcer.advance();
  if (tidy) for (const one of participants) containFault('tidying', () => one.tidy?.(settled));
  return { survey, headroom: leastOf(decisions.flatMap(({ headroom }) => headroom ?? [])) };
}
