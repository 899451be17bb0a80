import type { BrokerSelector } from '../../base/protocol/messages/broker-requests.js';
import type { StoppedBroker } from '../../base/protocol/messages/brokers.js';
import { BerthError } from '../../system/errors.js';
import { known } from '../../system/reading.js';
import { countClients } from '../../system/sockets.js';
import { findOrphans } from './foreign/orphans.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';
import { hasProcesses } from './states.js';

/** Resolves when nothing of the brokers is left. */
export async function stopOnRequest(
  pool: Pool,
  { name, workspace, pid, orphans }: BrokerSelector,
): Promise<StoppedBroker[]> {
  const matches = (record: BrokerRecord): boolean =>
    (record.name === name && record.workspace === workspace) ||
    (record.process.pid === pid && hasProcesses(record.state));
  const strays = findOrphans(pool).map(({ record }) => record);
  const sockets = strays.map(({ socket }) => socket);
  const clients = orphans ? known(countClients(sockets, pool.engine.source)) : undefined;
  const brokers = [
    ...pool.all.filter(({ record }) => matches(record)),
    ...strays
      .filter((record) => matches(record) || clients?.get(record.socket) === 0)
      .map((record) => pool.add(record)),
  ];
  if (brokers.length === 0 && !orphans) {
    const which = pid === undefined ? `${name} in ${workspace}` : `with pid ${pid}`;
    throw new BerthError('not-found', `there is no broker ${which}. Find it with \`berth broker ls\`.`);
  }
  const stopped = brokers.map(({ record }) => ({
    name: record.name,
    workspace: record.workspace,
    pid: hasProcesses(record.state) ? record.process.pid : null,
  }));
  for (const broker of brokers) pool.apply(broker, 'unwanted', { kind: 'broker-stop-requested' });
  while (brokers.some((broker) => pool.has(broker))) await pool.changed(1000);
  return stopped;
}
