import { readMark } from '../engine/marks.js';
import { sessionOf } from '../engine/owner.js';
import type { Verdict } from '../engine/session-verdicts.js';
import { lineage } from '../system/processes.js';
import type { LiveSessions } from './parts.js';
import type { Session } from './session.js';

/** Whose a process is right now, judged from the process itself and never from what it says. */
export function findOwner(
  { engine, store }: LiveSessions,
  pid: number,
): { session: Session; verdict: Verdict } | undefined {
  const marked = sessionOf(readMark(engine.source, pid));
  // A supervisor that lost its directory may have only just written the record.
  if (marked && !store.has(marked)) store.recover();
  if (store.size === 0) return undefined;
  for (const ancestor of lineage(pid, engine.source)) engine.census.forget(ancestor.pid);
  const verdict = engine.census.survey().judgement.verdicts.get(pid);
  const session = store.get(verdict?.session);
  return session && verdict && verdict.role !== 'spared' && verdict.role !== 'suspect'
    ? { session, verdict }
    : undefined;
}
