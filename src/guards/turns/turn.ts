// A call as the turns see it. supervisor/guarding/queue.ts follows the calls and makes these values.
import type { ProcessInfo } from '../../engine/table.js';
import type { SessionUnit } from '../../engine/unit.js';
import type { RecordView } from '../../sessions/session.js';
import type { Known } from './forecast.js';

export type Phase = 'waiting' | 'running' | 'paused';

/** A call whose command has not returned. */
export interface Turn {
  id: string;
  /** A call's number is a pid, so a later call may have the same id. None has the same serial number. */
  serial: number;
  session: RecordView;
  unit: SessionUnit;
  /** The unit's processes, without Berth's own. */
  processes: readonly ProcessInfo[];
  /** The id of the call that started it or its agent. */
  parentCall: string | undefined;
  known: Known | undefined;
  phase: Phase;
  /** When it started, or for a waiting call when it took its place in the queue. */
  since: number;
  /** How long it has run, without its pauses. */
  ranMs: number;
  /** How much longer it may be held. */
  budgetMs: number;
  canBeHeld: boolean;
  /** What it is held for just now. */
  heldFor: 'memory' | 'cpu' | undefined;
}

/** A call whose command has run and returned, or that has gone. */
export interface FinishedTurn extends Pick<Turn, 'id' | 'serial' | 'session' | 'known'> {
  command: string;
  ending: 'succeeded' | 'failed' | 'cut short';
  durationMs: number;
  cpuMs: number;
  hasKept: boolean;
}

/** The id of the call that started this session's agent. */
export function parentCallOf({ parent }: RecordView): string | undefined {
  return parent ? `${parent.session}.${parent.call}` : undefined;
}

/** The ids of the calls that have started an agent or another call. They end only after those do. */
export function hostsAmong(turns: readonly Turn[], sessions: readonly RecordView[]): ReadonlySet<string | undefined> {
  return new Set([...turns.map(({ parentCall }) => parentCall), ...sessions.map(parentCallOf)]);
}
