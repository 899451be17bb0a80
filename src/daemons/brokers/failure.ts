import { lastLines } from '../../base/log/output-files.js';
import { formatDuration } from '../../base/text/units.js';
import { describeCause, type StopCause } from '../../engine/causes/cause.js';
import { BerthError } from '../../system/errors.js';
import type { Usage } from '../../system/types.js';
import { type Broker, logPath, titleOf } from './broker.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';

/** A run that lasts this long ends a crash loop. */
const STEADY_MS = 10_000;
const FREE_FAILURES = 2;
const LONGEST_WAIT_MS = 60_000;

/** `refused`: it had its chance to start, and never listened. */
export function fail(pool: Pool, broker: Broker, cause: StopCause, refused: boolean): void {
  const { record } = broker;
  const now = pool.engine.clock.now();
  const reason = describeCause(cause);
  const steady = record.state !== 'starting' && now - record.startedAt > STEADY_MS;
  record.failures = steady ? 1 : record.failures + 1;
  record.failure = { at: now, refused };
  pool.log(record, { event: 'broker-failed', reason, message: `${titleOf(record)} failed: ${reason}` });
  // An adopted broker has no successor to inherit anything.
  pool.apply(broker, record.adopted ? 'unwanted' : 'failed', cause);
}

export function capCause({ terms }: BrokerRecord, resource: keyof Usage): StopCause {
  return { kind: 'broker-cap', resource, limit: terms[resource] };
}

/** How much longer the same command must wait. */
export function backoffMs({ failure, failures }: Pick<BrokerRecord, 'failure' | 'failures'>, now: number): number {
  if (!failure || failures <= FREE_FAILURES) return 0;
  const wait = Math.min(1000 * 2 ** (failures - FREE_FAILURES - 1), LONGEST_WAIT_MS);
  // A clock that was set back must not lengthen it.
  return now < failure.at ? 0 : Math.max(0, failure.at + wait - now);
}

/** The log's last lines follow the message, each on a line of its own. */
export function failureError(pool: Pool, record: BrokerRecord, code: 'start-failed' | 'backoff'): BerthError {
  const { name, reason, failures } = record;
  const lines = lastLines(logPath(pool.paths.state, record));
  const wait = formatDuration(backoffMs(record, Date.now()));
  const message =
    code === 'backoff'
      ? `broker ${name} has failed ${failures} times in a row: ${reason}. Try again in ${wait}, or after \`berth broker stop ${name}\`.`
      : `broker ${name} did not start: ${reason}. ${lines.length > 0 ? `See \`berth broker logs ${name}\`.` : 'Its log is empty. Check that it listens on $BERTH_BROKER_SOCKET.'}`;
  return new BerthError(code, [message, ...lines].join('\n'));
}
