import { describe, expect, test } from 'vitest';
import { DEFAULT_CALL_TASKS } from '../../../src/base/config/sections/limits.js';
import { Containment } from '../../../src/engine/containment/containment.js';
import { findBreaches } from '../../../src/engine/containment/watchdog/breaches.js';
import { LIMIT_SCENARIOS, LOADS, sections } from '../../support/limits.js';
import { MARKS, scenarioBox } from '../../support/scenario.js';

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

test('where a user may have few processes, a call may have half of them', () => {
  const caps = { callMemory: 1e9, callTasks: DEFAULT_CALL_TASKS, treeMemory: 1e9, treeTasks: 1e6 };
  const session = { tree: 't', caps };
  const breachesAt = (count) => {
    const processes = Array.from({ length: count }, (_, pid) => ({ pid, rss: 1, threads: 1, cpuMs: 0 }));
    const units = [{ session, call: 1, processes }];
    const workload = { sessions: [session], units, filesInMemory: new Map(), totalMemory: 1e9 };
    return new Containment({ processesPerUser: () => 20 }).inspect(workload).findings.map(({ breach }) => breach);
  };
  expect([10, 11].map(breachesAt)).toEqual([[], [{ kind: 'tasks', scope: 'call', limit: 10, peak: 11 }]]);
});
