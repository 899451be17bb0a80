import type { Report } from '../../../base/protocol/messages/sessions.js';
import type { Survey } from '../../../engine/census.js';
import { sessionOf } from '../../../engine/owner.js';
import { lineage, sameProcess } from '../../../system/processes.js';
import { type Broker, titleOf } from '../broker.js';
import { hold } from '../leases.js';
import type { Pool } from '../pool.js';
import { PLUGIN_BROKER } from './codex-plugin.js';
import { recordFor } from './orphans.js';

const MOST_MOVES = 5;

/** Records each broker that a session is about to spare. Afterwards nothing would show whose it was. */
export function adoptSpared(pool: Pool, { judgement }: Survey): void {
  for (const session of pool.sessions.all()) {
    for (const verdict of judgement.verdictsOf(session.id)) {
      if (verdict.role !== 'spared' || verdict.why !== PLUGIN_BROKER.label) continue;
      const record = recordFor(pool, verdict.process);
      if (!record) continue;
      record.holders.push({ session: session.id, agent: session.agent });
      record.starter = session.id;
      pool.add(record);
      const message = `adopted ${titleOf(record)} (pid ${record.process.pid}): the sessions there now share it`;
      pool.log(record, { event: 'broker-adopted', session: session.id, message });
    }
  }
}

/**
 * A session's report must not call its broker spared, since the end of the session that started one shuts it down. The
 * system names it after its interpreter, which tells the user nothing.
 */
export function reportAdopted(pool: Pool, report: Report): void {
  for (const { record } of pool.live) {
    const { adopted, name, process } = record;
    if (!adopted || !report.spared.some(({ pid }) => pid === process.pid)) continue;
    report.spared = report.spared.filter(({ pid }) => pid !== process.pid);
    report.staying.push({ name, pid: process.pid, ports: [], reason: 'stops as soon as it has no client' });
  }
}

/** Moves it from its session's caps to its own. A child that it starts meanwhile is left behind, so this is repeated. */
export function moveUnderOwnCaps(pool: Pool, broker: Broker, moving: NonNullable<Broker['moving']>): void {
  const { record, family } = broker;
  const isNestedSession = (id: string | undefined): boolean => id !== record.starter && !!pool.sessions.get(id);
  const own = family.filter(({ mark }) => !isNestedSession(sessionOf(mark)));
  const isDone = own.every(({ pid }) => moving.pids.has(pid));
  if (!isDone) record.grouped = pool.confine(broker, own);
  for (const { pid } of own) moving.pids.add(pid);
  if (isDone || ++moving.passes === MOST_MOVES) broker.moving = undefined;
}

/** Any session in its workspace could use it, and so holds it. An agent that it runs must not end with any of them. */
export function leaseToWorkspace(pool: Pool, broker: Broker): void {
  const { sessions } = pool;
  const { record } = broker;
  for (const session of sessions.all()) {
    const { agent, parent, workspace } = session;
    if (workspace === record.workspace) hold(pool, broker, session);
    if (!parent || agent.start < record.since) continue;
    const above = lineage(agent.pid);
    const below = above.findIndex((ancestor) => sameProcess(ancestor, record.process));
    const parentAgent = sessions.get(parent.session)?.agent;
    if (below < 0 || above.slice(0, below).some((ancestor) => sameProcess(ancestor, parentAgent))) continue;
    sessions.detach(session);
  }
}
