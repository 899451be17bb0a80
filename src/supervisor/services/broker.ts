import type { BrokerInfo } from '../../base/protocol/messages/brokers.js';
import { ensure } from '../../daemons/brokers/ensure.js';
import { listBrokers } from '../../daemons/brokers/listing.js';
import { stopOnRequest } from '../../daemons/brokers/request-stop.js';
import type { Context, Service } from './service.js';

/** The operations that find, list and stop brokers. */
export function brokerService({ pool }: Context): Service<'broker.ensure' | 'broker.list' | 'broker.stop'> {
  return {
    operations: {
      'broker.ensure': async (request, { pid }) => (await ensure(pool, { ...request, caller: pid })) ?? null,
      'broker.list': (): BrokerInfo[] => listBrokers(pool),
      'broker.stop': (target) => stopOnRequest(pool, target),
    },
  };
}
