import { createConnection } from 'node:net';
import type { Outcome } from '../../engine/reaper.js';
import { removeSocket } from '../../system/local-sockets.js';
import { plural } from '../../system/printable.js';
import { isAlive, sameProcess } from '../../system/processes.js';
import { type Broker, titleOf } from './broker.js';
import { ownerOf } from './claims.js';
import { removeLeftovers } from './foreign/orphans.js';
import { logPath, removeLog } from './output.js';
import type { Pool } from './pool.js';

/** The line stays open for a reply, which a broker may want to send before it exits. */
function askToLeave(socket: string, message: string, waitMs: number): void {
  const line = createConnection({ path: socket }, () => line.write(message.endsWith('\n') ? message : `${message}\n`));
  const hangUp = (): void => void line.destroy();
  line.on('error', hangUp).resume();
  setTimeout(hangUp, waitMs).unref();
}

/** Whether another run has this one's socket and log, after two supervisors' records were merged. */
function isSuperseded(pool: Pool, broker: Broker): boolean {
  return pool.live.some((other) => other !== broker && other.record.socket === broker.record.socket);
}

function report(pool: Pool, { record }: Broker, { stopped, survivors }: Outcome, wasAsked: boolean): void {
  const { command, reason } = record;
  for (const {
    process: { pid, name },
  } of survivors) {
    const message = `could not stop ${name} (pid ${pid}) of ${titleOf(record)}`;
    pool.log(record, { event: 'survived', pid, command: name, message });
  }
  if (stopped.length === 0 && !wasAsked) return;
  const signal = (['KILL', 'TERM'] as const).find((one) => stopped.some((entry) => entry.signal === one));
  const others = stopped.filter((entry) => !sameProcess(entry.process, record.process)).length;
  const children = others > 0 ? ` and ${plural(others, 'process', 'processes')} of its own` : '';
  const message = `stopped ${titleOf(record)} (pid ${record.process.pid})${children} with ${signal ?? 'its shutdown message'}: ${reason}`;
  pool.log(record, { event: 'stopped', command, signal, reason, message });
}

/** Before the record, so that a crash in between leaves nothing unaccounted for. */
export function removeFiles(pool: Pool, broker: Broker): void {
  const { record } = broker;
  if (isSuperseded(pool, broker)) return;
  removeSocket(record.socket);
  if (record.adopted) removeLeftovers(record);
  else removeLog(logPath(pool.paths.state, record));
}

function handToReaper(pool: Pool, broker: Broker, wasAsked: boolean): void {
  const { record } = broker;
  broker.stop = { stage: 'reaping' };
  void pool.engine.reaper.stop({
    owner: ownerOf(record),
    graceMs: record.terms.graceMs,
    // A broker that has failed, as at its cap, gets no extra time.
    timeToSave: record.failure
      ? undefined
      : { memoryCap: record.terms.memory, onPutOff: (entry): void => pool.log(record, entry) },
    onDone(outcome): void {
      report(pool, broker, outcome, wasAsked);
      pool.containment.releaseDaemon(record);
      if (record.state === 'stopping') removeFiles(pool, broker);
      pool.apply(broker, 'swept');
    },
  });
  pool.engine.wake(0);
}

/** Takes a stop one step further: the polite message first, and then the reaper. True while it waits for the first. */
export function advanceStop(pool: Pool, broker: Broker): boolean {
  const { record, shutdown } = broker;
  const { census, clock } = pool.engine;
  const isRunning = isAlive(record.process);
  if (!broker.stop && shutdown !== null && !record.failure && isRunning && !isSuperseded(pool, broker)) {
    // Children that only their ancestry proves must be seen before the broker leaves.
    census.survey({ fresh: [ownerOf(record)] });
    askToLeave(record.socket, shutdown, record.terms.graceMs);
    broker.stop = { stage: 'asked', until: clock.elapsed() + record.terms.graceMs };
  }
  const { stop } = broker;
  if (stop?.stage === 'reaping') return false;
  if (stop && isRunning && clock.elapsed() < stop.until) return true;
  handToReaper(pool, broker, !!stop);
  return false;
}
