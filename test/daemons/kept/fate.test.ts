// The table by itself, and the parts around it that need a clock of their own.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { parse } from 'valibot';
import { expect, test } from 'vitest';
import { watchClockSteps } from '../../../src/daemons/kept/clock-steps.js';
import { fateOf, type Observed } from '../../../src/daemons/kept/fate.js';
import { historyOf, KeptRecordSchema } from '../../../src/daemons/kept/record.js';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const END = 1000 * DAY;
const IDLE: Observed = {
  ...{ endedAt: END, lingerMs: 10 * MINUTE, finishMs: 5 * MINUTE, detached: null, isHooksWork: false },
  ...{ server: null, repository: null, usedAt: null, isReturnedTo: false, workedAt: null },
  ...{ isTied: false, hasOutsideClient: false, replaces: undefined, serves: undefined, isNeeded: false },
};
const standing = { stay: { kind: 'spared' }, reason: 'was there before' } as const;

test.for<[string, Partial<Observed>, string, number]>([
  ['a tied server with a client', { isTied: true, hasOutsideClient: true, server: 'tcp', usedAt: END }, 'linger', 10],
  ['a daemon', { server: 'unix', detached: 'session' }, 'linger', 10],
  ['a server that was used', { server: 'tcp', usedAt: END }, 'linger', 10],
  ['one that was used after the end', { server: 'tcp', usedAt: END + MINUTE, isReturnedTo: true }, 'linger', 1441],
  ['a detached job', { detached: 'nohup', workedAt: END + 60 * MINUTE }, 'linger', 70],
  ['a detached job that listens too', { detached: 'session', server: 'tcp', workedAt: END + MINUTE }, 'linger', 11],
  ['a plain job', { workedAt: END + 4 * MINUTE }, 'finish', 5],
  ["a hook's work", { isHooksWork: true }, 'finish', 5],
])('%s stays until its end, and no longer', ([, facts, outcome, minutes]) => {
  const until = END + minutes * MINUTE;
  expect(fateOf({ ...IDLE, ...facts }, until - 1)).toMatchObject({ do: outcome, until });
  expect(fateOf({ ...IDLE, ...facts }, until).do).toBe('stop');
});

test.for<[string, Partial<Observed>, string]>([
  ['an idle process', {}, 'stop'],
  ['an idle detached one', { detached: 'session' }, 'stop'],
  ['an unused server under nohup', { server: 'tcp', detached: 'nohup' }, 'stop'],
  ['a tied one, whatever else holds', { isTied: true, workedAt: END, serves: 'x', replaces: standing }, 'stop'],
  ['a successor, even with lingering off', { replaces: standing, lingerMs: 0, finishMs: 0 }, 'inherit'],
  ['one that serves a session', { serves: 'x' }, 'linger'],
])('the fate of %s is to %s', ([, facts, outcome]) => {
  expect(fateOf({ ...IDLE, ...facts }, END).do).toBe(outcome);
});

test('a server in use does not inherit an end that has passed', () => {
  const replaces = { name: 'db', stay: { kind: 'kept', until: END }, reason: 'kept for 1h' } as const;
  const server = { ...IDLE, server: 'tcp', usedAt: END, replaces } as const;
  expect(fateOf(server, END - 1).do).toBe('inherit');
  expect(fateOf(server, END)).toMatchObject({ do: 'linger', until: END + 10 * MINUTE });
});

test('left alone, everything has an end, and with both periods at 0 nothing stays', () => {
  const time = fc.option(fc.integer({ min: END - MINUTE, max: END }));
  const facts = fc.record({
    ...{ usedAt: time, workedAt: time, isHooksWork: fc.boolean(), isReturnedTo: fc.boolean() },
    ...{ server: fc.constantFrom(null, 'tcp', 'unix'), detached: fc.constantFrom(null, 'session', 'nohup') },
  });
  const holds = fc.property(facts, (observed) => {
    expect(fateOf({ ...IDLE, ...observed }, END + DAY).do).toBe('stop');
    expect(fateOf({ ...IDLE, ...observed, serves: 'x', lingerMs: 0, finishMs: 0 }, END).do).toBe('stop');
  });
  fc.assert(holds, { seed: 23 });
});

test.for([10 * MINUTE, -10 * MINUTE])('a period keeps its length when the clock steps by %i ms', (step) => {
  const clock = { wall: END, steady: 0, now: () => clock.wall, elapsed: () => clock.steady };
  const findStep = watchClockSteps(clock);
  const stay = { kind: 'finishing', until: END + 5 * MINUTE, history: { ...IDLE, workedAt: END } };
  Object.assign(clock, { wall: END + MINUTE, steady: MINUTE });
  expect(findStep()).toBeUndefined();
  clock.wall += step;
  const moved = findStep()(stay);
  expect(fateOf(moved.history, clock.wall)).toMatchObject({ do: 'finish', until: clock.wall + 4 * MINUTE });
  expect([moved.until, findStep()]).toEqual([clock.wall + 4 * MINUTE, undefined]);
});

test('a lingering record with no history keeps the time that it had left', () => {
  const stored = readFileSync(new URL('../../formats/v1/kept.jsonl', import.meta.url), 'utf8').split('\n')[1];
  const { stay } = parse(KeptRecordSchema, JSON.parse(stored));
  const fate = (changes: object) => fateOf({ ...IDLE, ...historyOf({ ...stay, ...changes }, END) }, END);
  expect(fate({})).toMatchObject({ do: 'linger', until: END + 10 * MINUTE });
  expect(fate({ unwantedSince: END - 9 * MINUTE })).toMatchObject({ do: 'linger', until: END + MINUTE });
  expect(fate({ kind: 'finishing', until: END + MINUTE })).toMatchObject({ do: 'finish', until: END + MINUTE });
});
