import type { BrokerInfo } from '../base/protocol/messages/brokers.js';
import { ensure } from '../daemons/brokers/ensure.js';
import { listBrokers } from '../daemons/brokers/listing.js';
import { recoverProcesses, recoverRecords } from '../daemons/brokers/recover.js';
import { stopOnRequest } from '../daemons/brokers/request-stop.js';
import type { Context, Service } from './service.js';

/** The operations that find, list and stop brokers. */
export function brokerService({ pool }: Context): Service<'broker.ensure' | 'broker.list' | 'broker.stop'> {
  let searched = false;
  return {
    operations: {
      'broker.ensure': async (request, { pid }) => (await ensure(pool, { ...request, caller: pid })) ?? null,
      'broker.list': (): BrokerInfo[] => listBrokers(pool),
      'broker.stop': (target) => stopOnRequest(pool, target),
    },
    busy: (): boolean => pool.live.length > 0,
    recover(): void {
      recoverRecords(pool);
      if (!searched) recoverProcesses(pool);
      searched = true;
    },
    restore(): void {
      for (const broker of pool.brokers.values()) {
        broker.written = undefined;
        pool.save(broker);
      }
    },
  };
}
