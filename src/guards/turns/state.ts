// What the turns remember from the last pass, and what follows from it for a call that starts or ends before the next.
import type { LimitCause } from '../../engine/causes/limits.js';
import type { Breach } from '../../engine/containment/breach.js';
import type { RecordView } from '../../sessions/session.js';
import { isMostOf } from '../cpu/demand.js';
import type { Glance } from '../snapshot.js';
import { type Contender, isIn, type Room } from './decide.js';
import { type Known, lightLimit, type Progress } from './forecast.js';
import type { Recall } from './history.js';
import { capacityFor, roomsOf, type Share } from './rooms.js';

/** About the fastest that builds grow together, in bytes a millisecond. */
const FAST_GROWTH = 1024 ** 2;
const LEAST_LOOK_MS = 30;

export interface TurnsState {
  /** By the turn's serial number. */
  progress: ReadonlyMap<number, Progress>;
  contenders: readonly Contender[];
  shares: readonly Share[];
  /** The sum of the shares. */
  held: number;
  /** The ids of the calls that ran beside another heavy call when they were last seen to be heavy. */
  crowded: ReadonlySet<string>;
  /** How many calls are at heavy work. */
  busyCalls: number;
}

export const NO_TURNS: TurnsState = {
  progress: new Map(),
  contenders: [],
  shares: [],
  held: 0,
  crowded: new Set(),
  busyCalls: 0,
};

/** The size under which this session's calls are light. */
export function lightFor(glance: Glance, { held }: TurnsState, session: RecordView): number {
  return lightLimit(capacityFor(glance, session, held));
}

/** How much this session's calls may grow unwatched while none is heavy. */
export function firstStepFor(glance: Glance, { held }: TurnsState, session: RecordView): number {
  return capacityFor(glance, session, held) / 16;
}

/** How soon to look at calls that start together. They could fill a small room before a routine pass has seen them. */
export function firstLookMs(glance: Glance, state: TurnsState, session: RecordView): number {
  return Math.max(LEAST_LOOK_MS, firstStepFor(glance, state, session) / FAST_GROWTH);
}

/** Whether a command that is known to take this much has to take its turn, for memory or for the CPU. */
export function takesTurns(glance: Glance, state: TurnsState, session: RecordView, known: Known | undefined): boolean {
  if (!known || (known.peak < lightFor(glance, state, session) && !isMostOf(glance.cores, known.cpu?.cores)))
    return false;
  return glance.settingsOf(session.kind, session.workspace).sharing.enabled;
}

/** Whether this session's calls must ask before they start. They need not while every session's heaviest would fit. */
export function mustAsk(glance: Glance, state: TurnsState, session: RecordView, history: Recall): boolean {
  const { contenders, shares, busyCalls } = state;
  const { enabled, share_cores } = glance.settingsOf(session.kind, session.workspace).sharing;
  if (busyCalls > 0 && share_cores) return true;
  if (!enabled) return false;
  // Calls that start in the same moment would all be running before the session's settings could be rewritten.
  if (isMostOf(glance.cores, history.widest(session.workspace)) && (glance.sessions.length > 1 || busyCalls > 0))
    return true;
  if (history.largest(session.workspace) < lightFor(glance, state, session)) return false;
  if (glance.sessions.length < 2 && !contenders.some(({ isHeavy }) => isHeavy)) return false;
  const heaviest = glance.sessions.map(({ tree, workspace }) => ({ tree, need: history.largest(workspace) }));
  const demandOn = (room: Room): number =>
    [...contenders, ...heaviest].reduce((total, one) => total + (isIn(room, one) ? one.need : 0), 0);
  return roomsOf(glance, [session], shares).some((room) => room.used + demandOn(room) > 0.9 * room.limit);
}

export function isSharedCeiling({ kind, scope }: Breach): boolean {
  return kind === 'memory' && (scope === 'tree' || scope === 'total');
}

/** A call that met a shared ceiling beside other heavy calls was no more to blame than those, whoever stopped it. */
export function causeOfBreach({ crowded }: TurnsState, call: string, breach: Breach): LimitCause {
  return { kind: isSharedCeiling(breach) && crowded.has(call) ? 'crowded' : 'cap', breach };
}
