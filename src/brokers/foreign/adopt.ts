import { lineage, sameProcess } from '../../platform/processes.js';
import { keep } from '../../sessions/release.js';
import type { Session } from '../../sessions/session.js';
import { attempt } from '../../text/errors.js';
import { type Broker, titleOf } from '../broker.js';
import { confine } from '../caps.js';
import { survey } from '../family.js';
import { hold } from '../leases.js';
import type { Pool } from '../pool.js';
import { FOREIGN_KINDS } from './kinds.js';
import { recordFor } from './orphans.js';

/** Records each broker that a session is about to spare. Afterwards nothing would show whose it was. */
export function adoptSpared(pool: Pool): void {
  for (const session of pool.registry.sessions.values()) {
    for (const verdict of session.verdicts) {
      if (verdict.role !== 'spared' || !FOREIGN_KINDS.some(({ spare }) => spare.label === verdict.why)) continue;
      const record = recordFor(pool, verdict.process);
      if (!record) continue;
      record.holders.push({ session: session.record.id, agent: session.record.agent });
      record.starter = session.record.id;
      pool.add(record);
      const message = `adopted ${titleOf(record)} (pid ${record.process.pid}): the sessions there now share it`;
      pool.log(record, { event: 'broker-adopted', session: session.record.id, message });
    }
  }
}

/** The system calls a broker after its interpreter, or `MainThread` on Node 24, which tells the user nothing. */
export function nameSparedBrokers(pool: Pool, { report }: Session): void {
  for (const spared of report.spared) {
    const broker = pool.live.find(({ record }) => record.adopted && record.process.pid === spared.pid);
    if (broker) spared.name = broker.record.name;
  }
}

/** Moves it from the session's caps to its own. */
export function settleIn(pool: Pool, broker: Broker): void {
  survey(pool, true);
  const own = broker.family.filter(({ tag }) => !tag || !pool.registry.sessions.has(tag.session));
  confine(pool, broker.record, own);
}

/** Any session in its workspace could use it, and so holds it. An agent that it runs must not end with any of them. */
export function leaseToWorkspace(pool: Pool, broker: Broker): void {
  const { registry } = pool;
  const { record } = broker;
  for (const session of [...registry.sessions.values()]) {
    const { agent, parent, workspace } = session.record;
    if (workspace === record.workspace) hold(pool, broker, session);
    if (!parent || agent.start < record.since) continue;
    const above = lineage(agent.pid);
    const below = above.findIndex((ancestor) => sameProcess(ancestor, record.process));
    const parentAgent = registry.sessions.get(parent.session)?.record.agent;
    if (below < 0 || above.slice(0, below).some((ancestor) => sameProcess(ancestor, parentAgent))) continue;
    attempt(() => keep(registry, agent.pid, pool.settings(workspace).limits.total_memory));
  }
}
