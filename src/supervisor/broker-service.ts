import { ensure } from '../brokers/ensure.js';
import { adoptSpared } from '../brokers/foreign/adopt.js';
import { Sharing } from '../brokers/foreign/sharing.js';
import { holdRemembered } from '../brokers/leases.js';
import { listBrokers } from '../brokers/listing.js';
import { Loop } from '../brokers/loop.js';
import { Pool } from '../brokers/pool.js';
import { recoverProcesses, recoverRecords } from '../brokers/recover.js';
import { EnsureRequestSchema, TargetSchema } from '../brokers/request.js';
import { stopOnRequest } from '../brokers/request-stop.js';
import type { BrokerInfo } from '../brokers/types.js';
import { settingsFor } from '../config/parse.js';
import type { Session } from '../sessions/session.js';
import { type Context, operation, type Service } from './service.js';

/** The operations that find, list and stop brokers. */
export function brokerService({ paths, registry, monitor, config }: Context): Service {
  const pool = new Pool(paths, registry, (workspace) => settingsFor(config(), undefined, workspace));
  const sharing = new Sharing(pool, () => monitor.look());
  new Loop(pool, () => sharing.tend());
  const greeted = new WeakSet<Session>();
  monitor.observers.add(() => {
    adoptSpared(pool);
    // A session that a hook registers is running from the start, so no change of state announces it.
    for (const session of registry.sessions.values()) {
      if (session.record.state !== 'running' || greeted.has(session)) continue;
      greeted.add(session);
      holdRemembered(pool, session);
      pool.poke();
    }
  });
  let searched = false;

  return {
    operations: {
      'broker.ensure': operation(EnsureRequestSchema, (request, { pid }) => ensure(pool, { ...request, caller: pid })),
      'broker.list': (): BrokerInfo[] => listBrokers(pool),
      'broker.stop': operation(TargetSchema, (target) => stopOnRequest(pool, target)),
    },
    busy: (): boolean => pool.live.length > 0,
    recover(): void {
      recoverRecords(pool);
      if (!searched) recoverProcesses(pool);
      searched = true;
      pool.poke();
    },
    restore(): void {
      for (const broker of pool.brokers.values()) {
        broker.written = undefined;
        pool.save(broker);
      }
    },
  };
}
