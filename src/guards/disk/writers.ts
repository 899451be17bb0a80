import type { ProcessInfo } from '../../engine/table.js';
import type { SessionParts } from '../../sessions/parts.js';
import type { Session } from '../../sessions/session.js';
import { type GuardedUnit, guardedUnits } from '../../sessions/units.js';

/** Processes whose writes are counted together. */
export interface Writer {
  id: string;
  session: Session | undefined;
  /** Absent for an agent with its helpers, which are not stopped while it runs. */
  unit: GuardedUnit | undefined;
  startedAt: number;
  processes: readonly ProcessInfo[];
}

export function writersIn(parts: SessionParts): Writer[] {
  const { table } = parts.engine.census.latest;
  const agents = new Map<Session | undefined, Writer & { processes: ProcessInfo[] }>();
  for (const session of parts.store.all.filter(({ record }) => record.state !== 'stopping')) {
    const { id, startedAt, agent } = session.record;
    const own = table.get(agent.pid);
    agents.set(session, { id, session, unit: undefined, startedAt, processes: own ? [own] : [] });
  }
  const writers: Writer[] = [...agents.values()];
  for (const unit of guardedUnits(parts)) {
    const { id, session, startedAt, processes } = unit;
    const agent = unit.call ? undefined : agents.get(session);
    if (agent) agent.processes.push(...processes);
    else writers.push({ id, session, unit, startedAt, processes });
  }
  return writers;
}
