import { PROBE_ID_VARIABLE } from '../../src/daemons/probes.js';
import { Scheduler } from '../../src/supervisor/scheduler.js';
import { systemClock } from '../../src/system/clock.js';
import { sourceOf, system } from '../../src/system/source.js';

/** The supervisor's engine, for tests that run one of its participants in their own process. */
export function realEngine(): Scheduler {
  return new Scheduler({ source: sourceOf(system), clock: systemClock, variables: [PROBE_ID_VARIABLE] });
}
