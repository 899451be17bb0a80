import fc from 'fast-check';
import { expect, test } from 'vitest';
import { confirmMemory, shareReader } from '../../../src/engine/containment/watchdog/confirm-memory.js';
import { LOADS } from '../../support/limits.js';
import { scenarioBox } from '../../support/scenario.js';

const total = (shares) => [...shares.values()].reduce((sum, share) => sum + share, 0);
const row = (pid, fields = {}) => ({ pid, ppid: pid === 1 ? 0 : 1, start: 1, rss: 840, cpuMs: 10, ...fields });

test('however children exit between the readings, shared memory is counted at most once', () => {
  const exits = fc.array(fc.integer({ min: 0, max: 20 }), { minLength: 1, maxLength: 8 });
  const property = fc.property(exits, fc.nat(), (exitAt, parentAt) => {
    const family = exitAt.map((at, index) => row(index + 2, { exitAt: at }));
    family.splice(parentAt % (family.length + 1), 0, row(1, { exitAt: Number.POSITIVE_INFINITY }));
    let readings = 0;
    const readShare = (one) => {
      const living = family.filter((member) => member.exitAt > readings);
      readings++;
      return living.includes(one) ? 840 / living.length : 0;
    };
    expect(total(confirmMemory(family, readShare))).toBeLessThanOrEqual(840.001);
  });
  fc.assert(property, { seed: 12, numRuns: 500 });
});

test("a child that runs in its parent's address space adds nothing, and one with memory of its own does", () => {
  expect(total(confirmMemory([row(1), row(2, { cpuMs: 0 })], () => 840))).toBe(840);
  expect(total(confirmMemory([row(1), row(2, { cpuMs: 0 })], () => 420))).toBe(840);
  expect(total(confirmMemory([row(1), row(2)], () => 840))).toBe(1680);
});

test('a process that is exiting counts as what it holds now', () => {
  const source = { proportionalMemory: () => undefined, stat: (pid) => row(pid, { rss: 0 }) };
  expect(shareReader(source)(row(2))).toBe(0);
});

test('a command at 60% of its cap that keeps forking short-lived children runs to its end', async () => {
  const calls = `for run in 1 2 3 4 5 6; do "$BERTH_SHELL" -c '${LOADS}/forker 205 1.5'; done`;
  const run = await scenarioBox('native').berth(['run', '--no-env', '--call-memory', '350M', 'sh', '-c', calls]);
  expect(run).toMatchObject({ stdout: 'finished\n'.repeat(6), stderr: '' });
});
