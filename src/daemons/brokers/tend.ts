import { formatDuration } from '../../base/text/units.js';
import { probeSocket } from '../../system/local-sockets.js';
import { identityOf, isAlive } from '../../system/processes.js';
import type { Broker } from './broker.js';
import { kernelBreach } from './caps.js';
import { ownerOf } from './claims.js';
import { describeExit, fail } from './failure.js';
import { clientsOf, reasonToRetire } from './leases.js';
import type { State } from './lifecycle.js';
import type { Pool } from './pool.js';
import { advanceStop, removeFiles } from './stop.js';

/** How long a failure's log and back-off are kept. */
const DOWN_MS = 3600_000;
const SOON_MS = 20;
const DRAIN_MS = 100;
const RESTING_MS = 500;

/** Does what is due in one state, and returns how long until the next look. */
type Step = (pool: Pool, broker: Broker) => number | Promise<number>;

/** The broker's process has gone. If it only started the real one, as a daemon that forks does, that one takes over. */
async function followExit(pool: Pool, broker: Broker): Promise<number> {
  const { record, exit } = broker;
  const { state } = record;
  // Its status is on its way, and starts another round.
  if (exit && exit.status === undefined) return RESTING_MS;
  const served = (state === 'starting' && exit?.status === 0) || (await probeSocket(record.socket)) === 'accepts';
  if (record.state !== state) return 0;
  pool.engine.census.survey({ fresh: [ownerOf(record)] });
  const [heir] = broker.family;
  if (served && heir && !record.adopted) {
    record.process = identityOf(heir);
    broker.exit = undefined;
  } else if (state === 'draining') pool.apply(broker, 'drained');
  else {
    const breach = kernelBreach(pool, record);
    // A run that an earlier supervisor started may never have been let through its gate.
    const refused = state === 'starting' && !!exit;
    if (record.adopted && !breach) pool.apply(broker, 'unwanted', 'its process ended');
    else fail(pool, broker, breach ?? describeExit(exit?.status), refused);
  }
  return 0;
}

async function awaitSocket(pool: Pool, broker: Broker): Promise<number> {
  const { record } = broker;
  const reach = await probeSocket(record.socket);
  const waited = Date.now() - record.changedAt;
  if (record.state !== 'starting') return 0;
  if (reach === 'accepts') {
    broker.activeAt = Date.now();
    pool.apply(broker, 'ready');
  } else if (waited > record.terms.startMs) {
    fail(pool, broker, `it did not listen within ${formatDuration(record.terms.startMs)}`, true);
  }
  return waited < 2000 ? SOON_MS : DRAIN_MS;
}

function retireIfUnwanted(pool: Pool, broker: Broker): number {
  // Whoever started it has yet to be told, and to connect.
  if (Date.now() - Math.max(broker.record.changedAt, broker.activeAt) < RESTING_MS && !broker.record.abandoned)
    return RESTING_MS;
  const reason = reasonToRetire(broker);
  if (reason) pool.apply(broker, 'unwanted', reason);
  return RESTING_MS;
}

function awaitClients(pool: Pool, broker: Broker): number {
  const { changedAt, terms, reason } = broker.record;
  if (clientsOf(broker, 0, 1) === 0) pool.apply(broker, 'drained');
  else if (Date.now() - changedAt > terms.drainMs)
    pool.apply(broker, 'drained', `${reason}, and a client was still connected after ${formatDuration(terms.drainMs)}`);
  return DRAIN_MS;
}

function stop(pool: Pool, broker: Broker): number {
  return advanceStop(pool, broker) ? SOON_MS : RESTING_MS;
}

function expire(pool: Pool, broker: Broker): number {
  const { abandoned, changedAt, failure } = broker.record;
  if ((abandoned && !failure) || Date.now() - changedAt > DOWN_MS) retire(pool, broker, 'nobody asked for it again');
  return DOWN_MS / 60;
}

function whileAlive(step: Step): Step {
  return (pool, broker) => (isAlive(broker.record.process) ? step : followExit)(pool, broker);
}

export function retire(pool: Pool, broker: Broker, reason: string): void {
  if (broker.record.state === 'down') removeFiles(pool, broker);
  pool.apply(broker, 'unwanted', reason);
}

export const STEPS: Record<State, Step> = {
  starting: whileAlive(awaitSocket),
  running: whileAlive(retireIfUnwanted),
  draining: whileAlive(awaitClients),
  clearing: stop,
  stopping: stop,
  down: expire,
  gone: (): number => Number.POSITIVE_INFINITY,
};
