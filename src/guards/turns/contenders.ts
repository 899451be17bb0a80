import type { Contender } from './decide.js';
import { forecast } from './forecast.js';
import type { SeenCall, SharingSession } from './ports.js';
import type { Turn } from './turn.js';

/** A call that has not returned, with all that is known of it in this pass. */
export interface Entry {
  call: SeenCall;
  turn: Turn;
}

/** Puts the calls in the terms of the decision: what each needs, and whether it may be held or waited for. */
export function contendersOf(
  sessions: readonly SharingSession[],
  entries: readonly Entry[],
  lightFor: (session: SharingSession) => number,
): Contender[] {
  const parents = new Map(
    entries.map(({ call, turn }) => [call.id, turn.options.command?.parentCall ?? call.session.parentCall]),
  );
  // A call that has started an agent or another call ends only after those do, so nobody may wait for it.
  const hosts = new Set([...parents.values(), ...sessions.map(({ parentCall }) => parentCall)]);
  const outlooks = entries.map(({ call, turn }) => {
    const limits = { light: lightFor(call.session), cap: call.cap };
    return { call, turn, outlook: forecast(turn.progress, turn.options.known, limits) };
  });
  const heavy = new Set(outlooks.filter(({ outlook }) => outlook.isHeavy).map(({ call }) => call.id));
  const hasHeavyAncestor = (id: string): boolean => {
    const above = new Set<string>();
    for (let at = parents.get(id); at !== undefined && !above.has(at); at = parents.get(at)) above.add(at);
    return [...above].some((ancestor) => heavy.has(ancestor));
  };
  return outlooks.map(({ call: { id, session }, turn, outlook }): Contender => {
    const isOpenToIt = outlook.isHeavy && !hosts.has(id) && session.settings().enabled;
    return {
      id,
      session: session.id,
      tree: session.tree,
      phase: turn.phase,
      since: turn.since,
      ...outlook,
      willEnd: outlook.willEnd && !hosts.has(id),
      mayHold: isOpenToIt && turn.canBeHeld && !(turn.phase === 'waiting' && hasHeavyAncestor(id)),
      mayStop: isOpenToIt,
    };
  });
}
