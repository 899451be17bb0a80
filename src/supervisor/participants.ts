import type { Participant } from '../engine/engine.js';
import type { SessionHooks } from '../sessions/hooks.js';

export type SupervisorParticipant = Participant & SessionHooks;

/**
 * Everything that takes part in the supervisor, in the order in which each hook is called: the steps of a pass,
 * recovery, and the release of what an ended session held.
 */
const ORDER = [
  // The disk's brake is applied as the guards are polled, and must not wait for the others.
  'guards',
  // What was taken from a session must be on record again before that session's stop goes on.
  'kept',
  // A broker is taken over for the sessions that hold it, so their records come first.
  'sessionRecords',
  // A plugin's daemon is adopted before its session lets go of it, or a crash in between would leave it to nobody.
  'brokers',
  'sessions',
  // A call is accounted for while its kernel group can still be read.
  'callAccounts',
  'spared',
  'kernelGroups',
  // A session's totals are complete only after its last call has been accounted for.
  'recorder',
  // The rest depend on no order.
  'prompts',
  'containers',
  'probes',
  'listeners',
  'wrapperFiles',
] as const;

export type Participants = Record<(typeof ORDER)[number], SupervisorParticipant>;

/** A service answers requests, and decides nothing in a pass, so the services come last. */
export function inOrder(
  participants: Participants,
  services: readonly SupervisorParticipant[],
): SupervisorParticipant[] {
  return [...ORDER.map((name) => participants[name]), ...services];
}
