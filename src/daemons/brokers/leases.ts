import { wasDialled } from '../../system/local-sockets.js';
import { identityKey, isAlive, lineage, sameProcess } from '../../system/processes.js';
import { known, UNKNOWN } from '../../system/reading.js';
import { countClients } from '../../system/sockets.js';
import type { Broker } from './broker.js';
import type { SessionView } from './holders.js';
import type { Pool } from './pool.js';

const FASTEST_COUNT_MS = 200;
const SLOWEST_COUNT_MS = 10_000;
const ANCESTORS_REMEMBERED = 200;

/** Gives a session a lease. One that the broker itself started gets none, or each would keep the other for ever. */
export function hold(pool: Pool, broker: Broker, session: SessionView): void {
  const { record } = broker;
  if (record.holders.some((holder) => holder.session === session.id)) return;
  if (lineage(session.agent.pid).some((ancestor) => sameProcess(ancestor, record.process))) return;
  record.holders.push({ session: session.id, agent: session.agent });
  record.abandoned = false;
  pool.save(broker);
}

/** An agent's hooks run side by side, so a plugin's may ask before Berth's has made a session of the agent. */
export function rememberCaller(broker: Broker, pid: number): void {
  const keys = new Set([...lineage(pid).map(identityKey), ...(broker.ancestors ?? [])]);
  broker.ancestors = [...keys].slice(0, ANCESTORS_REMEMBERED);
}

/** Gives a new session the leases that its processes asked for before it existed. */
export function holdRemembered(pool: Pool, session: SessionView): void {
  const key = identityKey(session.agent);
  for (const broker of pool.live) if (broker.ancestors?.includes(key)) hold(pool, broker, session);
}

/** A session whose record is missing holds on for as long as its agent lives. */
export function dropEndedHolders({ sessions, engine }: Pool, broker: Broker): void {
  const { record } = broker;
  if (record.holders.length === 0) return;
  record.holders = record.holders.filter(
    ({ session, agent }) => sessions.get(session) || isAlive(agent, engine.source),
  );
  record.abandoned = record.holders.length === 0;
  if (record.abandoned) broker.activeAt = engine.clock.now();
}

/** Counts again unless the last count is newer than `maxAgeMs`. Where the system can't tell, `ifUnknown` stands in. */
export function clientsOf(
  { engine }: Pool,
  broker: Broker,
  { maxAgeMs, ifUnknown }: { maxAgeMs: number; ifUnknown: number },
  now: number,
): number {
  if (now - broker.clients.at >= maxAgeMs) {
    const { socket } = broker.record;
    const counts = countClients([socket], engine.source);
    const count = known(counts)?.get(socket) ?? ifUnknown;
    // One that was there at the last count may have left only now.
    if (wasDialled(socket) || count > 0 || broker.clients.count > 0) broker.activeAt = now;
    broker.clients = { count, at: now, isUnread: counts === UNKNOWN };
  }
  return broker.clients.count;
}

/** Whether it has gone without a client for `idleMs`. */
export function isIdle(pool: Pool, broker: Broker, idleMs: number, now: number): boolean {
  const isOverdue = (): boolean => now - broker.activeAt >= idleMs;
  const maxAgeMs = isOverdue() ? 0 : Math.min(Math.max(idleMs / 10, FASTEST_COUNT_MS), SLOWEST_COUNT_MS);
  return clientsOf(pool, broker, { maxAgeMs, ifUnknown: 1 }, now) === 0 && isOverdue();
}
