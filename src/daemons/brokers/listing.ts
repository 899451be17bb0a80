import type { BrokerInfo } from '../../base/protocol/messages/brokers.js';
import type { ProcessInfo } from '../../engine/table.js';
import { known } from '../../system/reading.js';
import { countClients } from '../../system/sockets.js';
import { logPath } from './broker.js';
import { brokerFiles } from './foreign/codex-plugin.js';
import { findOrphans } from './foreign/orphans.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';
import { hasProcesses, isEnding } from './states.js';

function stateOf({ state }: BrokerRecord): BrokerInfo['state'] {
  if (state === 'starting' || state === 'running' || state === 'draining') return state;
  return isEnding(state) ? 'stopping' : 'failed';
}

function describe(pool: Pool, record: BrokerRecord, family: readonly ProcessInfo[]): BrokerInfo {
  const { name, workspace, socket, command, startedAt, adopted } = record;
  const alive = hasProcesses(record.state);
  const total = (field: 'rss' | 'threads' | 'cpuMs'): number =>
    alive ? family.reduce((sum, process) => sum + process[field], 0) : 0;
  return {
    name,
    workspace,
    origin: adopted ? 'adopted' : 'berth',
    state: stateOf(record),
    pid: alive ? record.process.pid : null,
    socket,
    version: record.edition,
    command,
    startedAt: new Date(startedAt).toISOString(),
    ageMs: Math.max(0, Date.now() - startedAt),
    memory: total('rss'),
    memoryCap: record.terms.memory,
    tasks: total('threads'),
    cpuMs: total('cpuMs'),
    processes: alive ? family.length : 0,
    holders: record.holders.map(({ session }) => session),
    clients: null,
    log: adopted ? (brokerFiles(socket)?.log ?? null) : logPath(pool.paths.state, record),
    reason: record.reason || null,
  };
}

/** Every broker of this user, oldest first. */
export function listBrokers(pool: Pool): BrokerInfo[] {
  if (pool.live.length > 0) pool.engine.census.survey();
  const managed = pool.all.filter(({ record }) => hasProcesses(record.state) || record.failure);
  const brokers = [
    ...managed.map(({ record, family }) => describe(pool, record, family)),
    ...findOrphans(pool).map(
      ({ record, family }): BrokerInfo => ({ ...describe(pool, record, family), origin: 'orphan', memoryCap: null }),
    ),
  ];
  const counts = brokers.length > 0 ? known(countClients(brokers.map(({ socket }) => socket))) : undefined;
  for (const broker of brokers) broker.clients = counts?.get(broker.socket) ?? null;
  return brokers.sort((a, b) => b.ageMs - a.ageMs);
}
