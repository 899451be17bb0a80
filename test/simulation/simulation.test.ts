import { expect, test } from 'vitest';
import { describeFailure, loadSimulation } from './load.mjs';
import { OWNERSHIP, PLANTED_FAULTS } from './planted-faults.mjs';

const SESSIONS = 500;
/** A planted fault ends its run when it is caught, which takes far fewer. */
const MOST_SESSIONS_FOR_A_FAULT = 15_000;
const MUST_HAPPEN = [
  'launch',
  'register',
  'nest',
  'call',
  'interrupt',
  'a call passes its cap',
  'multiplexer job',
  'shed marks',
  'copy variables',
  'berth keep',
  'kept agent',
  'stop a broker',
  'finish the probes',
  'pipeline',
  'connect both ways',
  'start-hook',
  'lingering',
  'finishing',
  'compute',
  'still stays',
  'berth stop of what stays',
  'capped tasks call',
  'capped memory machine',
  'capped disk',
  'paused',
  'stop a container',
  'change between steps',
  'crash',
  'SIGTERM',
  'SIGKILL',
  'cgroup.kill',
];

test('nothing foreign is signalled, everything provable goes, and records go last', async () => {
  const simulate = await loadSimulation();
  const { counts, failure } = await simulate(SESSIONS, 1);
  expect(failure && describeFailure(failure)).toBeUndefined();
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(MUST_HAPPEN));
});

test.for([
  ['a leftover takes the pid of a stranger between two scans', 6630],
  ["a probe's key agent has a child, and can't be read", 9789],
  ["an agent's pid passes to a call's helper while its session is opened", 2749],
  ["a nested session's launcher turns up in a stop that has long waited for a wrapper", 518],
])('a rare round holds: %s', async ([, seed]) => {
  const simulate = await loadSimulation();
  const { failure } = await simulate(1, seed);
  expect(failure && describeFailure(failure)).toBeUndefined();
});

test('a seed replays its round', async () => {
  const simulate = await loadSimulation();
  expect(await simulate(1, 7)).toEqual(await simulate(1, 7));
});

test.each(PLANTED_FAULTS)('it is caught if $name', async (fault) => {
  const simulate = await loadSimulation(fault);
  const { failure } = await simulate(MOST_SESSIONS_FOR_A_FAULT, ...(fault.rounds ?? OWNERSHIP));
  expect(failure?.violation).toContain(fault.caughtAs);
});

test('a planted fault that no longer fits the source is refused', async () => {
  await expect(loadSimulation({ ...PLANTED_FAULTS[0], from: 'no such code' })).rejects.toThrow('0 times');
});

test('an engine that goes past the model is stopped and reported', async () => {
  const from = 'const pulse = this.#source.pulse();';
  const to = `try { process.kill(process.pid, 0); } catch {} ${from}`;
  const simulate = await loadSimulation({ file: 'engine/census.ts', from, to });
  await expect(simulate(1, 1)).rejects.toThrow('process.kill');
});
