// When a broker changes its state. Sockets are read between passes, and a pass is asked for only when a change is due.
import type { StopCause } from '../../engine/causes/cause.js';
import { probeSocket } from '../../system/local-sockets.js';
import { identityOf, isAlive } from '../../system/processes.js';
import type { Broker } from './broker.js';
import { capCause, fail } from './failure.js';
import { moveUnderOwnCaps } from './foreign/adopt.js';
import { clientsOf, dropEndedHolders, isIdle } from './leases.js';
import type { Pool } from './pool.js';
import { type BrokerEvent, isEnding } from './states.js';
import { advanceStop, isStopStepDue } from './stop.js';

export const RESTING_MS = 500;
const SOON_MS = 20;
const DRAIN_MS = 100;
/** How long a failure's log and back-off are kept. */
const DOWN_MS = 3600_000;
/** Long enough for whoever started a duplicate to connect to it. */
const DUPLICATE_IDLE_MS = 3000;

type Change = { event: BrokerEvent; cause?: StopCause };

/** Why nobody needs a running broker any more, if that is so. */
function causeToRetire(pool: Pool, broker: Broker, now: number): StopCause | undefined {
  const { holders, abandoned, terms, changedAt } = broker.record;
  if (broker.redundant && isIdle(pool, broker, DUPLICATE_IDLE_MS, now)) return broker.redundant;
  if (holders.length > 0) return undefined;
  if (abandoned) {
    // A client may be leaving with its session. One that stays is looked for less often.
    const maxAgeMs = broker.clients.count > 0 ? 2000 : 0;
    if (clientsOf(pool, broker, { maxAgeMs, ifUnknown: 0 }, now) > 0) return undefined;
    // A reading that failed may have missed a client, so the broker then gets its idle time.
    const mayHaveClient = broker.clients.isUnread && now - broker.activeAt < terms.idleMs;
    return mayHaveClient ? undefined : { kind: 'last-holder-ended' };
  }
  // Whoever started it has yet to be told, and to connect.
  if (now - Math.max(changedAt, broker.activeAt) < RESTING_MS) return undefined;
  return isIdle(pool, broker, terms.idleMs, now) ? { kind: 'idle', forMs: terms.idleMs } : undefined;
}

/** The change that is due for a broker that is down, or whose process lives. */
function dueChange(pool: Pool, broker: Broker, now: number): Change | undefined {
  const { state, changedAt, terms, reason, abandoned, failure } = broker.record;
  if (broker.finished) return { event: 'unwanted', cause: broker.finished };
  switch (state) {
    case 'starting': {
      const isLate = typeof broker.dial === 'object' && broker.dial.at - changedAt > terms.startMs;
      return isLate ? { event: 'failed', cause: { kind: 'did-not-listen', forMs: terms.startMs } } : undefined;
    }
    case 'running': {
      const cause = causeToRetire(pool, broker, now);
      return cause && { event: 'unwanted', cause };
    }
    case 'draining':
      if (clientsOf(pool, broker, { maxAgeMs: 0, ifUnknown: 1 }, now) === 0) return { event: 'drained' };
      if (now - changedAt <= terms.drainMs) return undefined;
      return { event: 'drained', cause: { kind: 'drain-timeout', reason, forMs: terms.drainMs } };
    default:
      return (abandoned && !failure) || now - changedAt > DOWN_MS ? { event: 'unwanted' } : undefined;
  }
}

/** Tries its socket. Callers are waiting for a broker that is starting, so the first accept makes it ready at once. */
function dial(pool: Pool, broker: Broker, afterExit: boolean): void {
  if (broker.dial === 'pending') return;
  broker.dial = 'pending';
  void probeSocket(broker.record.socket).then((reach) => {
    const at = pool.engine.clock.now();
    broker.dial = { at, accepted: reach === 'accepts', afterExit };
    if (afterExit) pool.requestCheck();
    else if (reach === 'accepts') {
      broker.activeAt = at;
      pool.apply(broker, 'ready');
    }
  });
}

function hasExited(pool: Pool, { record }: Broker): boolean {
  return record.state !== 'down' && !isAlive(record.process, pool.engine.source);
}

/** Whether its socket is served now that its process has ended. Nothing until that has been tried. */
function isServedAfterExit({ dial: last }: Broker): boolean | undefined {
  return typeof last === 'object' && last.afterExit ? last.accepted : undefined;
}

/** Notes whether the next pass has something to do for it, and returns how long the next check can wait. */
export function checkBroker(pool: Pool, broker: Broker): number {
  const { record, exit } = broker;
  const now = pool.engine.clock.now();
  dropEndedHolders(pool, broker);
  pool.save(broker);
  if (isEnding(record.state)) {
    broker.isDue = isStopStepDue(pool, broker);
    return broker.stop?.isOrdered ? RESTING_MS : SOON_MS;
  }
  if (hasExited(pool, broker) && !broker.finished) {
    broker.isDue = isServedAfterExit(broker) !== undefined;
    // Its status is on its way, and asks for another check.
    if (exit && exit.status === undefined) return RESTING_MS;
    if (!broker.isDue) dial(pool, broker, true);
    return SOON_MS;
  }
  broker.isDue = !!dueChange(pool, broker, now) || !!broker.moving;
  if (record.state === 'down') return DOWN_MS / 60;
  if (record.state !== 'starting') return record.state === 'draining' ? DRAIN_MS : RESTING_MS;
  if (!broker.isDue) dial(pool, broker, false);
  return now - record.changedAt < 2000 ? SOON_MS : DRAIN_MS;
}

/** If its process only started the real one, as a daemon that forks does, that one takes over. */
function followExit(pool: Pool, broker: Broker): void {
  const { record, exit } = broker;
  const { state, adopted } = record;
  const [heir] = broker.family;
  const isServed = isServedAfterExit(broker);
  if (isServed === undefined) return;
  if (heir && !adopted && (isServed || (state === 'starting' && exit?.status === 0))) {
    record.process = identityOf(heir);
    Object.assign(broker, { exit: undefined, dial: undefined });
    return;
  }
  const cap = pool.capEnforcedOn(broker);
  const cause: StopCause = cap ? capCause(record, cap) : { kind: 'exited', status: exit?.status };
  if (state === 'draining') pool.apply(broker, 'drained');
  else if (adopted && !cap) pool.apply(broker, 'unwanted', cause);
  // A run that an earlier supervisor started may never have been let through its gate.
  else fail(pool, broker, cause, state === 'starting' && !!exit);
}

/** Does what `checkBroker` found due, with its processes read afresh. It returns a cause if they are to be signalled. */
export function reviewBroker(pool: Pool, broker: Broker): StopCause | undefined {
  if (!broker.isDue) return undefined;
  broker.isDue = false;
  pool.requestCheck();
  if (isEnding(broker.record.state)) return advanceStop(pool, broker);
  if (hasExited(pool, broker) && !broker.finished) return void followExit(pool, broker);
  if (broker.moving) moveUnderOwnCaps(pool, broker, broker.moving);
  const change = dueChange(pool, broker, pool.engine.clock.now());
  if (change?.event === 'failed' && change.cause) fail(pool, broker, change.cause, true);
  else if (change) pool.apply(broker, change.event, change.cause);
  return undefined;
}
