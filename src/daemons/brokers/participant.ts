import { logFault } from '../../base/log/faults.js';
import type { Survey } from '../../engine/census.js';
import type { DaemonClaim } from '../../engine/claims.js';
import type { Participant, Wish } from '../../engine/engine.js';
import type { Usage } from '../../system/types.js';
import type { Broker } from './broker.js';
import { enforceCaps } from './caps.js';
import { claimOf, ownerOf } from './claims.js';
import { adoptSpared } from './foreign/adopt.js';
import { Sharing } from './foreign/sharing.js';
import type { SessionView } from './holders.js';
import { dropEndedHolders, holdRemembered } from './leases.js';
import { logPath, trimLog } from './output.js';
import type { Pool } from './pool.js';
import { STEPS } from './tend.js';

const FLOOD_MS = 20;
const FLOOD_LASTS_MS = 1000;
const AFTER_FAULT_MS = 500;

/**
 * The brokers' part in a pass. Their life cycle waits on sockets, which a pass must not do, so it moves in rounds that
 * start between passes, as often as the most urgent broker needs.
 */
export class BrokersParticipant implements Participant {
  readonly #sharing: Sharing;
  readonly #greeted = new WeakSet<SessionView>();
  #inRound = false;
  #nextRoundAt = Number.POSITIVE_INFINITY;
  #floodUntil = Number.NEGATIVE_INFINITY;

  constructor(private readonly pool: Pool) {
    this.#sharing = new Sharing(pool);
  }

  claims(): DaemonClaim[] {
    return this.pool.live.map(({ record, family, rules }) => claimOf(record, family, rules));
  }

  remember({ judgement }: Survey): void {
    for (const broker of this.pool.live) broker.family = judgement.familyOf(ownerOf(broker.record));
  }

  poll(): Wish {
    const { pool } = this;
    const urgency = pool.live.length > 0 ? 'resting' : 'none';
    if (this.#inRound) return { urgency };
    const waitMs = this.#nextRoundAt - pool.engine.clock.elapsed();
    if (!pool.takeRoundRequest() && waitMs > 0) return { urgency, pollInMs: waitMs };
    void this.#runRound();
    return { urgency };
  }

  act(survey: Survey): Usage {
    const { pool } = this;
    adoptSpared(pool, survey);
    // A session that a hook registers is running from the start, so no change of state announces it.
    for (const session of pool.sessions.all()) {
      if (session.state !== 'running' || this.#greeted.has(session)) continue;
      this.#greeted.add(session);
      holdRemembered(pool, session);
      pool.requestRound();
    }
    return enforceCaps(pool);
  }

  async #runRound(): Promise<void> {
    const { pool } = this;
    const { clock } = pool.engine;
    this.#inRound = true;
    const contained = (work: () => number | Promise<number>): Promise<number> =>
      (async (): Promise<number> => work())().catch((error: unknown) => {
        logFault('tending brokers', error);
        return AFTER_FAULT_MS;
      });
    const sharing = contained(() => this.#sharing.tend());
    const waits = await Promise.all([
      sharing,
      ...[...pool.brokers.values()].map((one) => contained(() => this.#tend(one))),
    ]);
    const waitMs = Math.min(...waits, clock.elapsed() < this.#floodUntil ? FLOOD_MS : Number.POSITIVE_INFINITY);
    this.#inRound = false;
    this.#nextRoundAt = clock.elapsed() + waitMs;
    pool.engine.pollIn(pool.wantsRound ? 0 : waitMs);
  }

  async #tend(broker: Broker): Promise<number> {
    const { pool } = this;
    const { record } = broker;
    const flooding = !record.adopted && trimLog(logPath(pool.paths.state, record));
    if (flooding) this.#floodUntil = pool.engine.clock.elapsed() + FLOOD_LASTS_MS;
    dropEndedHolders(pool, broker);
    const waitMs = await STEPS[record.state](pool, broker);
    pool.save(broker);
    return waitMs;
  }
}
