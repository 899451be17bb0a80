import type { BrokerInfo } from '../../base/protocol/messages/brokers.js';
import { ensure } from '../../daemons/brokers/ensure.js';
import { listBrokers } from '../../daemons/brokers/listing.js';
import { stopOnRequest } from '../../daemons/brokers/request-stop.js';
import type { Context, Operations } from './service.js';

/** The operations that find, list and stop brokers. */
export function brokerOperations({ pool }: Context): Operations<'broker.ensure' | 'broker.list' | 'broker.stop'> {
  return {
    'broker.ensure': async (request, { pid }) => (await ensure(pool, { ...request, caller: pid })) ?? null,
    'broker.list': (): BrokerInfo[] => listBrokers(pool),
    'broker.stop': (target) => stopOnRequest(pool, target),
  };
}
