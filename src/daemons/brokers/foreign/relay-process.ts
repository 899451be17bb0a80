import { createConnection } from 'node:net';
import { join } from 'node:path';
import { killOwnProcess } from '../../../engine/reaper.js';
import { HELPER_NAME } from '../../../system/anchor.js';
import { bestEffort, MISSING } from '../../../system/errors.js';
import { startGated } from '../../../system/gate.js';
import { removeSocket, socketAddress, socketExists } from '../../../system/local-sockets.js';
import { packagePath } from '../../../system/paths.js';
import { isAlive, processes } from '../../../system/processes.js';
import type { Broker } from '../broker.js';
import type { Pool } from '../pool.js';
import type { BrokerRecord } from '../record.js';
import { sessionEndedLine } from './relay-messages.js';

const NODE_FLAGS = ['--max-semi-space-size=1', '--no-warnings'];
const RESPAWN_MS = 1000;

function addressOf({ paths }: Pool, { mark }: BrokerRecord): string {
  return socketAddress(paths.sockets, `r-${mark}`);
}

export function shutdownFileOf({ paths }: Pool, { mark }: BrokerRecord): string {
  return join(paths.sockets, `r-${mark}.shutdown`);
}

/** Has the relay end the turns that this session left running. */
export function tellSessionEnded(pool: Pool, record: BrokerRecord, session: string): void {
  const socket = createConnection({ path: addressOf(pool, record) }, () =>
    socket.end(`${sessionEndedLine(session)}\n`),
  );
  // A relay that has gone has taken its knowledge of turns along.
  socket
    .on('error', () => socket.destroy())
    .resume()
    .unref();
}

/** Starts the broker's relay unless it runs, and gives its address once that can be used. */
export function ensureRelay(pool: Pool, broker: Broker): string | undefined {
  const { record } = broker;
  const address = addressOf(pool, record);
  if (record.relay && isAlive(record.relay)) return socketExists(address) ? address : undefined;
  if (record.relay && Date.now() - processes.startedAt(record.relay.start) < RESPAWN_MS) return undefined;
  removeSocket(address);
  const { pid, start } = record.process;
  const route = [address, record.socket, String(pid), String(start), shutdownFileOf(pool, record)];
  const argv = [process.execPath, ...NODE_FLAGS, packagePath('dist', 'relay.cjs'), HELPER_NAME, ...route];
  const gated = bestEffort([...MISSING, 'EAGAIN', 'ENOMEM'], () =>
    startGated(argv, { cwd: '/', env: { ELECTRON_RUN_AS_NODE: '1' }, output: 'ignore' }),
  );
  if (!gated) return undefined;
  record.relay = gated.process;
  pool.save(broker);
  gated.open();
  void gated.ended.then(() => pool.requestCheck());
  return undefined;
}

export function endRelay(pool: Pool, { record }: Broker): void {
  if (!record.relay) return;
  killOwnProcess(pool.engine.source, record.relay);
  removeSocket(addressOf(pool, record));
  record.relay = null;
}
