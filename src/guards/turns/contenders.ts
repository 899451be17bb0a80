import type { Glance } from '../snapshot.js';
import type { Contender } from './decide.js';
import { forecast, type Progress } from './forecast.js';
import { hostsAmong, type Turn } from './turn.js';

/** A call with what this pass has measured of it. */
export interface Measured {
  turn: Turn;
  progress: Progress;
  /** The size under which it is light. */
  light: number;
}

/** Puts the calls in the terms of the decision: what each needs, and whether it may be held or waited for. */
export function contendersOf(glance: Glance, calls: readonly Measured[]): Contender[] {
  const turns = calls.map(({ turn }) => turn);
  const parents = new Map(turns.map(({ id, parentCall }) => [id, parentCall]));
  const hosts = hostsAmong(turns, glance.sessions);
  const outlooks = calls.map(({ turn, progress, light }) => ({
    turn,
    outlook: forecast(progress, turn.known, { light, cap: turn.unit.session.caps.callMemory }),
  }));
  const heavy = new Set(outlooks.filter(({ outlook }) => outlook.isHeavy).map(({ turn }) => turn.id));
  const hasHeavyAncestor = (id: string): boolean => {
    const above = new Set<string>();
    for (let at = parents.get(id); at !== undefined && !above.has(at); at = parents.get(at)) above.add(at);
    return [...above].some((ancestor) => heavy.has(ancestor));
  };
  return outlooks.map(({ turn: { id, session, phase, since, canBeHeld }, outlook }): Contender => {
    const takesTurns =
      outlook.isHeavy && !hosts.has(id) && glance.settingsOf(session.kind, session.workspace).sharing.enabled;
    return {
      id,
      session: session.id,
      tree: session.tree,
      phase,
      since,
      ...outlook,
      willEnd: outlook.willEnd && !hosts.has(id),
      mayHold: takesTurns && canBeHeld && !(phase === 'waiting' && hasHeavyAncestor(id)),
      mayStop: takesTurns,
    };
  });
}
