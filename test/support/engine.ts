import { PROBE_ID_VARIABLE, Probes } from '../../src/daemons/probes.js';
import { Scheduler } from '../../src/supervisor/scheduler.js';
import { systemClock } from '../../src/system/clock.js';
import { sourceOf, system } from '../../src/system/source.js';

/** Shell probes on the supervisor's engine, for tests that run them in their own process. */
export function realProbes(stateDir: string): Probes {
  const engine = new Scheduler({ source: sourceOf(system), clock: systemClock, variables: [PROBE_ID_VARIABLE] });
  const probes = new Probes(stateDir, engine);
  engine.start([probes]);
  return probes;
}
