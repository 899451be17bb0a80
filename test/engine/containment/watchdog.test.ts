import { availableParallelism, getPriority } from 'node:os';
import { describe, expect, test } from 'vitest';
import { findBreaches } from '../../../src/engine/containment/watchdog/breaches.js';
import { until } from '../../support/box.js';
import { LIMIT_SCENARIOS, LOADS, sections } from '../../support/limits.js';
import { MARKS, scenarioBox, startSession } from '../../support/scenario.js';

describe.each(MARKS)('with %s marks', (marks) => {
  test.for(Object.keys(LIMIT_SCENARIOS))('the watchdog passes the scenario %s', async (name) => {
    const { stdout } = await scenarioBox(marks).run(['bash', `${LOADS}/limits.sh`, name]);
    LIMIT_SCENARIOS[name](sections(stdout)[name]);
  });
});

test('at a ceiling the largest call goes, and only as many as it takes', () => {
  const unit = (rss) => ({
    tree: 't',
    processes: [{ pid: rss, ppid: 1, rss, threads: 1, cpuMs: 0 }],
    cap: { memory: 100, tasks: 9 },
    ceiling: { memory: 200, tasks: 9 },
  });
  const units = [unit(70), unit(90), unit(80)];
  const { breaches, headroom } = findBreaches(units, 1000, ({ rss }) => rss);
  expect([...breaches]).toEqual([[units[1], { kind: 'memory', scope: 'tree', limit: 200, peak: 90 }]]);
  expect(headroom.memory).toBe(10);
});

test('a busy parallel call gives way to the agent', async () => {
  const box = scenarioBox('native');
  const spinner = `perl -e 'open my $f, ">spinner"; syswrite $f, $$; 1 while (times)[0] < 1.1; sleep 300'`;
  box.write('call.sh', `for ((n = 0; n < ${availableParallelism()}; n++)); do sleep 300 & done; ${spinner} &`);
  const session = await startSession(box, '"$BERTH_SHELL" call.sh');
  const spinnerPid = await box.pid('spinner');
  await until(() => getPriority(spinnerPid) >= 10);
  expect(getPriority(session.pid)).toBe(getPriority());
  await session.end();
});
