// A record's times are on the wall clock, so that the next supervisor can read them. When that clock is set or the
// machine sleeps, they move with it, and every period still lasts as long as it should.
import type { Clock } from '../../system/clock.js';
import type { Stay } from './record.js';

const SMALLEST_STEP_MS = 1000;

function shifted(stay: Stay, ms: number): Stay {
  const move = (time: number): number => Math.max(0, time + ms);
  const moveIfSet = (time: number | null | undefined): number | null => (typeof time === 'number' ? move(time) : null);
  if (stay.kind === 'kept') return { ...stay, until: moveIfSet(stay.until) };
  if ((stay.kind !== 'lingering' && stay.kind !== 'finishing') || !stay.history) return stay;
  const { endedAt, usedAt, workedAt } = stay.history;
  const history = { ...stay.history, endedAt: move(endedAt), usedAt: moveIfSet(usedAt), workedAt: moveIfSet(workedAt) };
  return stay.kind === 'finishing'
    ? { ...stay, history, until: move(stay.until) }
    : { ...stay, history, until: moveIfSet(stay.until) };
}

/** Gives a function to call before any stored time is used. If the clock has stepped, that one gives what moves a stay. */
export function watchClockSteps(clock: Clock): () => ((stay: Stay) => Stay) | undefined {
  let offset = clock.now() - clock.elapsed();
  return () => {
    const step = Math.round(clock.now() - clock.elapsed() - offset);
    offset += step;
    return Math.abs(step) < SMALLEST_STEP_MS ? undefined : (stay): Stay => shifted(stay, step);
  };
}
