import { createConnection } from 'node:net';
import { removeSocket } from '../platform/local-sockets.js';
import { identityKey, isAlive } from '../platform/processes.js';
import { Escalation } from '../sessions/escalation.js';
import { plural } from '../text/printable.js';
import { type Broker, titleOf } from './broker.js';
import { removeLeftovers } from './foreign/orphans.js';
import { logPath, removeLog } from './output.js';
import type { Pool } from './pool.js';

type Stop = NonNullable<Broker['stop']>;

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

function begin(pool: Pool, broker: Broker): Stop {
  const { record, shutdown } = broker;
  const { graceMs } = record.terms;
  const polite = shutdown !== null && !record.failure && isAlive(record.process) && !isSuperseded(pool, broker);
  if (polite) askToLeave(record.socket, shutdown, graceMs);
  return { politeUntil: polite ? performance.now() + graceMs : 0, escalation: new Escalation(graceMs), emptyLooks: 0 };
}

function report(pool: Pool, { record }: Broker, { escalation, politeUntil }: Stop): void {
  const { command, reason } = record;
  for (const { pid, name } of escalation.survivors) {
    const message = `could not stop ${name} (pid ${pid}) of ${titleOf(record)}`;
    pool.log(record, { event: 'survived', pid, command: name, message });
  }
  const signalled = [...escalation.signalled];
  if (signalled.length === 0 && politeUntil === 0) return;
  const outcomes = new Set(signalled.map(([, { outcome }]) => outcome));
  const signal = (['KILL', 'TERM'] as const).find((one) => outcomes.has(one));
  const others = signalled.filter(([key]) => key !== identityKey(record.process)).length;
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

/** One step of the polite message, TERM and KILL, on a fresh survey. True when nothing is left. */
export function advanceStop(pool: Pool, broker: Broker): boolean {
  broker.stop ??= begin(pool, broker);
  const { stop, family, record } = broker;
  if (performance.now() < stop.politeUntil && isAlive(record.process)) return false;
  const over = stop.escalation.advance(family);
  stop.emptyLooks = family.length > 0 ? 0 : stop.emptyLooks + 1;
  // A process that forks and exits can slip through one scan.
  if (!over || stop.emptyLooks === 1) return false;
  report(pool, broker, stop);
  return true;
}
