import { ensure } from '../brokers/ensure.js';
import { listBrokers } from '../brokers/listing.js';
import { recoverProcesses, recoverRecords } from '../brokers/recover.js';
import { EnsureRequestSchema, TargetSchema } from '../brokers/request.js';
import { stopOnRequest } from '../brokers/request-stop.js';
import type { BrokerInfo } from '../brokers/types.js';
import { type Context, operation, type Service } from './service.js';

/** The operations that find, list and stop brokers. */
export function brokerService({ pool }: Context): Service {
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
    },
    restore(): void {
      for (const broker of pool.brokers.values()) {
        broker.written = undefined;
        pool.save(broker);
      }
    },
  };
}
