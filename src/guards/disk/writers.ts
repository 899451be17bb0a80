import type { ProcessInfo, Table } from '../../engine/table.js';
import type { Unit } from '../../engine/unit.js';
import type { RecordView } from '../../sessions/session.js';

/** Processes whose writes are counted together. */
export interface Writer {
  id: string;
  session: string | undefined;
  /** Absent for an agent with its MCP servers and hooks, which are not stopped while it runs. */
  unit: Unit | undefined;
  startedAt: number;
  processes: readonly ProcessInfo[];
}

export function writersOf(sessions: readonly RecordView[], units: readonly Unit[], table: Table): Writer[] {
  const agents = new Map<string | undefined, Writer & { processes: ProcessInfo[] }>();
  for (const { id, startedAt, agent } of sessions.filter(({ state }) => state !== 'stopping')) {
    const own = table.get(agent.pid);
    agents.set(id, { id, session: id, unit: undefined, startedAt, processes: own ? [own] : [] });
  }
  const writers: Writer[] = [...agents.values()];
  for (const unit of units) {
    const { id, session, call, startedAt, processes } = unit;
    const agent = call === undefined ? agents.get(session?.id) : undefined;
    if (agent) agent.processes.push(...processes);
    else writers.push({ id, session: session?.id, unit, startedAt, processes });
  }
  return writers;
}
