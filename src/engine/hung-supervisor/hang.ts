import type { ProcessStat } from '../../system/types.js';

/** How a supervisor that does not answer was found to be hung, as opposed to slow. */
export type Hang = 'suspended' | 'spinning' | 'blocked';

export const SAMPLE_MS = 250;
/** No piece of the supervisor's work needs this much CPU time. Load stretches the wall clock, but not this. */
const SPINNING_CPU_MS = 4000;
const SUSPENDED_SAMPLES = 1500 / SAMPLE_MS;
const BLOCKED_SAMPLES = 5000 / SAMPLE_MS;

/** What has been seen of a supervisor since it fell silent. Samples are counted, since clocks jump when a laptop sleeps. */
export interface Silence {
  /** Its CPU time when it was last known to be well, and at the last sample. */
  firstCpuMs: number;
  lastCpuMs: number;
  /** Samples in a row in which it was suspended, and in which it used no CPU time. */
  suspended: number;
  motionless: number;
}

/** `elapsedMs` is the time since the last sample. */
export function addSample(
  silence: Silence,
  { stopped, cpuMs }: Pick<ProcessStat, 'stopped' | 'cpuMs'>,
  elapsedMs: number,
): Silence {
  const moved = cpuMs !== silence.lastCpuMs;
  // Whatever kept the observer from running, be it load or sleep, may have kept the supervisor from running too.
  const observerWasHeldUp = elapsedMs > 4 * SAMPLE_MS;
  return {
    firstCpuMs: silence.firstCpuMs,
    lastCpuMs: cpuMs,
    suspended: stopped && !moved ? silence.suspended + 1 : 0,
    motionless: moved || observerWasHeldUp ? 0 : silence.motionless + 1,
  };
}

/**
 * Each recent replacement makes the next supervisor's allowance four times as long, so work that is only very slow
 * gets done in the end. A suspended process does no work, and gets no more time. `slowness` is how many times longer
 * than usual this machine's processor takes over the same work.
 */
export function diagnose(silence: Silence, recentReplacements: number, slowness: number = 1): Hang | undefined {
  const patience = 4 ** recentReplacements;
  if (silence.suspended >= SUSPENDED_SAMPLES) return 'suspended';
  if (silence.lastCpuMs - silence.firstCpuMs >= SPINNING_CPU_MS * patience * slowness) return 'spinning';
  return silence.motionless >= BLOCKED_SAMPLES * patience ? 'blocked' : undefined;
}
