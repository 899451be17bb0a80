// Decides which leftovers of ended sessions somebody still wants. Nothing here reads the machine or changes anything.
import type { KeptRecord } from '../kept/record.js';
import { lingering } from '../kept/review.js';
import { type Candidate, findWanted, type Presence, serverAmong } from '../ownership/evidence.js';
import type { ProcessInfo } from '../ownership/table.js';
import type { Serving } from '../platform/types.js';
import { formatDuration } from '../text/units.js';
import type { Origin } from './profile.js';
import type { Session } from './session.js';

/** What a hook started longer before the end than this, and than `cleanup.finish`, is no end hook's work. */
const RECENT_MS = 60_000;

/** Processes of an ended session that live or go together, with what was read about them. */
export interface Leftover {
  session: Session;
  /** Oldest first. */
  processes: readonly ProcessInfo[];
  origin: Origin | 'call' | undefined;
  ageMs: number;
}

export type Reprieve = { leftover: Leftover } & Pick<KeptRecord, 'stay' | 'reason'>;

function mayBeFinishing(
  { session, processes, origin, ageMs }: Leftover,
  servers: ReadonlyMap<number, Serving>,
): boolean {
  const { finishMs } = session.record;
  if (finishMs === 0 || ageMs > Math.max(finishMs, RECENT_MS)) return false;
  // Where the agent does not say which hook it was, a server is taken for a start hook's.
  return origin === 'later-hook' || (origin === 'hook' && !serverAmong(processes, servers));
}

/** `leaving` are the pids of the ended sessions' other processes, which are no clients to count. */
export function findReprieves(
  leftovers: readonly Leftover[],
  read: {
    servers: ReadonlyMap<number, Serving>;
    sessions: readonly Presence[];
    leaving: ReadonlySet<number>;
    now: number;
  },
): Reprieve[] {
  const { servers, sessions, leaving, now } = read;
  const candidates = leftovers.map((leftover): Candidate & { leftover: Leftover } => {
    const { session, processes, origin } = leftover;
    const { workspace, kind } = session.record;
    const hookOf = origin === 'hook' || origin === 'start-hook' || origin === 'later-hook' ? kind : null;
    return {
      leftover,
      processes,
      workspace,
      servesWorkspace: origin !== 'mcp',
      hookOf,
      stays: mayBeFinishing(leftover, servers),
    };
  });
  const wanted = findWanted(candidates, servers, sessions, leaving);
  return candidates.flatMap((candidate): Reprieve[] => {
    const { leftover, servesWorkspace, hookOf, stays, processes } = candidate;
    const { lingerMs, finishMs } = leftover.session.record;
    const terms = { lingerMs, servesWorkspace, hookOf };
    const want = lingerMs > 0 ? wanted.get(candidate) : undefined;
    if (want && (!stays || serverAmong(processes, servers))) return [{ leftover, ...lingering(terms, want) }];
    if (!stays) return [];
    const reason = `has ${formatDuration(finishMs)} to finish what a hook began`;
    return [{ leftover, stay: { kind: 'finishing', until: now + finishMs, ...terms }, reason }];
  });
}
