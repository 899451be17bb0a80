import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Scheduler } from '../../src/supervisor/scheduler.js';
import { processes } from '../../src/system/processes.js';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** When a chore that is due every 2 s runs in the first 6 s, beside a participant that is polled this often. */
async function timesOfChore(pollInMs) {
  const clock = { now: () => Date.now(), elapsed: () => Date.now() };
  const engine = new Scheduler({ source: processes, clock, variables: [] });
  engine.start([{ poll: () => ({ urgency: 'none', pollInMs }) }]);
  engine.pollIn(pollInMs);
  const times = [];
  const repeat = () =>
    engine.within(2000, () => {
      times.push(Date.now());
      repeat();
    });
  repeat();
  await vi.advanceTimersByTimeAsync(6100);
  return times;
}

test.each([
  ['goes with each tick of an idle supervisor', 1500, [1500, 3000, 4500, 6000]],
  ['waits for the last of many ticks', 300, [1800, 3600, 5400]],
  ['does not wait for a tick that comes too late', 7000, [2000, 4000, 6000]],
  ['does not go with a tick that comes too early', 2300, [2000, 4000, 6000]],
  ['runs when nothing ticks', Number.POSITIVE_INFINITY, [2000, 4000, 6000]],
])('a chore %s', async (_, pollInMs, times) => {
  expect(await timesOfChore(pollInMs)).toEqual(times);
});
