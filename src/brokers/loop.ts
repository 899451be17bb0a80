import { processes } from '../platform/processes.js';
import { errorMessage } from '../text/errors.js';
import type { Broker } from './broker.js';
import { measure, needsMeasuring } from './caps.js';
import { fail } from './failure.js';
import { survey } from './family.js';
import { dropEndedHolders } from './leases.js';
import { isEnding } from './lifecycle.js';
import { logPath, trimLog } from './output.js';
import type { Pool } from './pool.js';
import { STEPS } from './tend.js';

const FLOOD_MS = 20;
const AFTER_FAULT_MS = 500;

function enforceCaps(pool: Pool): void {
  const polled = pool.live.filter(({ record }) => !record.grouped && !isEnding(record.state));
  const pulse = polled.length > 0 ? processes.pulse() : undefined;
  if (!polled.some((broker) => needsMeasuring(broker, pulse))) return;
  survey(pool, false);
  for (const broker of polled) {
    const breach = measure(broker, pulse);
    if (breach) fail(pool, broker, breach, broker.record.state === 'starting');
  }
}

/** Tends every broker, as often as the most urgent one needs. With no broker it sets no timer. */
export class Loop {
  #timer: NodeJS.Timeout | undefined;
  #running = false;
  #poked = false;
  #floodUntil = 0;
  #lastFault = '';

  /** `before` runs at the start of each round, and returns how long it can wait for the next. */
  constructor(
    private readonly pool: Pool,
    private readonly before: () => number,
  ) {
    pool.poke = (): void => {
      if (!this.#running && !this.#poked) this.#schedule(0);
      this.#poked = true;
    };
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    if (Number.isFinite(ms)) this.#timer = setTimeout(() => this.#run(), ms).unref();
  }

  async #run(): Promise<void> {
    this.#running = true;
    this.#poked = false;
    const waitMs = await this.#round().catch((error: unknown) => {
      const message = `internal error in the brokers' loop: ${errorMessage(error)}`;
      if (message !== this.#lastFault) this.pool.registry.log({ event: 'problem', message });
      this.#lastFault = message;
      this.#poked = false;
      return AFTER_FAULT_MS;
    });
    this.#running = false;
    this.#schedule(this.#poked ? 0 : waitMs);
  }

  async #round(): Promise<number> {
    const { pool } = this;
    const waits = [this.before()];
    enforceCaps(pool);
    const brokers = [...pool.brokers.values()];
    const ending = brokers.filter(({ record }) => isEnding(record.state));
    const beginning = ending.some(({ stop }) => !stop);
    if (ending.length > 0) survey(pool, beginning);
    // Every step begins before any waits, so that a signal rests on the survey above.
    waits.push(...(await Promise.all(brokers.map((broker) => this.#tend(broker)))));
    return Math.min(...waits, performance.now() < this.#floodUntil ? FLOOD_MS : Number.POSITIVE_INFINITY);
  }

  async #tend(broker: Broker): Promise<number> {
    const { pool } = this;
    const { record } = broker;
    if (!record.adopted && trimLog(logPath(pool.paths.state, record))) this.#floodUntil = performance.now() + 1000;
    dropEndedHolders(pool, broker);
    const waitMs = await STEPS[record.state](pool, broker);
    pool.save(broker);
    return waitMs;
  }
}
