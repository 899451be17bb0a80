import { expect, test } from 'vitest';
import { Box, until } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { logged, plantInSupervisor } from './planted.js';

const SECRET = 'hunter2-planted';

test('an unexpected error is logged once, with its stack and without what it quotes', async () => {
  const box = new Box();
  const fail = (name) => `function ${name}() { throw new TypeError('${SECRET}\\n    at ${SECRET}'); }`;
  plantInSupervisor(
    box,
    `${fail('first')} ${fail('second')}
    process.on('SIGUSR2', () => { for (const one of [first, second, first, second]) setImmediate(one); });`,
  );
  await box.run(['berth', 'ps']);
  const { pid } = await box.json(['daemon', 'status']);
  process.kill(pid, 'SIGUSR2');
  await until(async () => (await logged(box, 'problem')).length >= 2);
  const problems = await logged(box, 'problem');
  expect(problems.map(({ stack }) => stack?.[0])).toEqual(
    ['first', 'second'].map((name) => expect.stringContaining(name)),
  );
  expect(JSON.stringify(problems)).not.toContain(SECRET);
  expect(await box.json(['daemon', 'status'])).toMatchObject({ pid, responding: true });
});

test('a request that fails is logged, and other sessions are served', async () => {
  const box = new Box();
  plantInSupervisor(
    box,
    `const { entries } = Object;
    Object.entries = (object) => { if (object?.POISON) throw new RangeError(object.POISON); return entries(object); };`,
  );
  const healthy = await startSession(box);
  const poisoned = await box.run(['berth', 'run', 'echo', 'ran'], { env: { POISON: SECRET } });
  expect(poisoned).toMatchObject({ status: 0, stdout: 'ran\n', stderr: expect.stringContaining('RangeError') });
  const problems = await logged(box, 'problem');
  expect(problems[0]).toMatchObject({ message: expect.stringContaining('launch.open'), stack: expect.any(Array) });
  expect(JSON.stringify(problems) + poisoned.stderr).not.toContain(SECRET);
  expect((await box.json(['ps'])).sessions.map(({ id }) => id)).toContain(healthy.id);
  await healthy.end();
});

test('BERTH_DEBUG=1 traces decisions without values, in a supervisor that runs already', async () => {
  const box = new Box();
  await box.berth(['run', 'true']);
  expect(await logged(box, 'trace', 'debug')).toEqual([]);
  const { pid } = await box.json(['daemon', 'status']);
  const { stderr } = await box.berth(['run', 'echo', SECRET], { env: { BERTH_DEBUG: '1', TOKEN: SECRET } });
  const traces = await logged(box, 'trace', 'debug');
  expect(traces).toContainEqual(expect.objectContaining({ message: 'admit a session', by: pid }));
  expect(traces).toContainEqual(expect.objectContaining({ message: 'launch with the supervisor' }));
  expect([stderr, JSON.stringify(traces).includes(SECRET)]).toEqual(['', false]);
});
