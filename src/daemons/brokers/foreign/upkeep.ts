import { rmSync } from 'node:fs';
import { isAlive } from '../../../system/processes.js';
import { type Broker, titleOf } from '../broker.js';
import type { Pool } from '../pool.js';
import { isEnding } from '../states.js';
import { WORKER_NAME } from './codex-plugin.js';
import { readShutdown, type Shutdown, writeShutdown } from './relay-messages.js';
import { shutdownFileOf, tellSessionEnded } from './relay-process.js';
import { WorkerWatch } from './worker.js';

/** What was true of a broker at the last check. */
interface Known {
  holders: string[];
  shutdown: Shutdown;
  worker: WorkerWatch;
}

const SHUTDOWN_NEWS = {
  'put-off': 'will shut down when its clients have finished',
  sent: 'is shutting down',
};

/** The supervisor's part in ending an adopted broker's turns, and the broker itself when its plugin would have. */
export class Upkeep {
  readonly #known = new WeakMap<Broker, Known>();

  constructor(private readonly pool: Pool) {}

  check(broker: Broker): void {
    const { record } = broker;
    const known = this.#known.get(broker) ?? {
      holders: [],
      shutdown: 'unasked',
      worker: new WorkerWatch(record.process),
    };
    this.#known.set(broker, known);
    this.#followShutdown(broker, known);
    if (record.state !== 'running') return;
    // A session that is killed runs no hook, so the plugin asks for nothing.
    const holders = record.holders.map(({ session }) => session);
    for (const session of known.holders) if (!holders.includes(session)) tellSessionEnded(this.pool, record, session);
    known.holders = holders;
    // The relay never saw the turn of the task that started the broker, so only a shutdown is sure to end it.
    if (known.shutdown === 'unasked' && record.starter && !holders.includes(record.starter))
      writeShutdown(shutdownFileOf(this.pool, record), 'put-off');
    if (known.worker.check() === 'ended' && isAlive(record.process))
      broker.finished ??= { kind: 'worker-ended', name: WORKER_NAME };
  }

  #followShutdown(broker: Broker, known: Known): void {
    const { pool } = this;
    const { record } = broker;
    const file = shutdownFileOf(pool, record);
    const shutdown = readShutdown(file);
    if (shutdown === 'unasked') return;
    if (shutdown !== known.shutdown) {
      const message = `${titleOf(record)} (pid ${record.process.pid}) ${SHUTDOWN_NEWS[shutdown]}: a conversation has ended`;
      pool.log(record, { event: 'broker-shutdown', reason: shutdown, message });
    }
    known.shutdown = shutdown;
    // The plugin follows its request with TERM, which the stop makes up for.
    if (shutdown === 'sent') broker.finished ??= { kind: 'conversation-ended' };
    if (isEnding(record.state)) rmSync(file, { force: true });
  }
}
