import { createConnection } from 'node:net';
import { removeLog } from '../../base/log/output-files.js';
import type { StopCause } from '../../engine/causes/cause.js';
import type { StopTarget } from '../../engine/enforcer.js';
import { removeSocket } from '../../system/local-sockets.js';
import { isAlive } from '../../system/processes.js';
import { type Broker, logPath, titleOf } from './broker.js';
import { removeLeftovers } from './foreign/orphans.js';
import type { Pool } from './pool.js';

/** The connection stays open for a reply, which a broker may want to send before it exits. */
function sendShutdown(socket: string, message: string, waitMs: number): void {
  const line = createConnection({ path: socket }, () => line.write(message.endsWith('\n') ? message : `${message}\n`));
  const hangUp = (): void => void line.destroy();
  line.setTimeout(waitMs, hangUp).on('error', hangUp).resume();
}

/** Whether another run has this one's socket and log, after two supervisors' records were merged. */
function isSuperseded(pool: Pool, broker: Broker): boolean {
  return pool.live.some((other) => other !== broker && other.record.socket === broker.record.socket);
}

export function removeFiles(pool: Pool, broker: Broker): void {
  const { record } = broker;
  if (isSuperseded(pool, broker)) return;
  removeSocket(record.socket);
  if (record.adopted) removeLeftovers(record);
  else removeLog(logPath(pool.paths.state, record));
}

/** False once it has been handed to the enforcer, and while it still has time to heed its shutdown message. */
export function isStopStepDue({ engine }: Pool, { stop, record }: Broker): boolean {
  if (stop?.isOrdered) return false;
  return engine.clock.elapsed() >= (stop?.askedUntil ?? 0) || !isAlive(record.process, engine.source);
}

/** Takes a stop one step further: the shutdown message first, and then the cause for the enforcer. */
export function advanceStop(pool: Pool, broker: Broker): StopCause | undefined {
  const { record, shutdown } = broker;
  const { clock, source } = pool.engine;
  const mayListen = !record.failure && isAlive(record.process, source) && !isSuperseded(pool, broker);
  if (!broker.stop && shutdown !== null && mayListen) {
    sendShutdown(record.socket, shutdown, record.terms.graceMs);
    broker.stop = { askedUntil: clock.elapsed() + record.terms.graceMs };
    return undefined;
  }
  broker.stop = { ...broker.stop, isOrdered: true };
  return broker.cause ?? { kind: 'recorded', reason: record.reason };
}

export function stopTermsOf(pool: Pool, broker: Broker): Omit<StopTarget, 'owner'> {
  const { record } = broker;
  const { terms, process, command, failure } = record;
  return {
    graceMs: terms.graceMs,
    // A broker that has failed, as at its cap, gets no extra time.
    maySaveWithin: failure ? undefined : terms.memory,
    daemon: { title: titleOf(record), process, command, wasAsked: broker.stop?.askedUntil !== undefined },
    log: (entry): void => pool.log(record, entry),
    onStopped(): void {
      pool.release(broker);
      pool.apply(broker, 'swept');
    },
  };
}
