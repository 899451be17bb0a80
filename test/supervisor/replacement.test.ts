import { readdirSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { addSample, diagnose, SAMPLE_MS } from '../../src/engine/hung-supervisor/hang.js';
import { processes } from '../../src/system/processes.js';
import { alive, Box, dispose, until } from '../support/box.js';
import { allGone, living, sleeper, startSession } from '../support/scenario.js';
import { logged, plantInSupervisor, startHookedAgent } from './planted.js';

const block = (ms) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})`;
const onSignal = (code) => `process.on('SIGUSR2', () => { ${code} });`;
const supervisorPid = async (box) => (await box.json(['daemon', 'status'])).pid;
const watcherOf = (pid) => processes.pids().find((one) => processes.stat(one)?.ppid === pid);

test.for([
  ['suspended', 'SIGSTOP', ''],
  ['spinning', 'SIGUSR2', 'for (;;);'],
  ['blocked', 'SIGUSR2', block('Infinity')],
])('a %s supervisor is replaced unasked, though its only session has no launcher', async ([hang, signal, code]) => {
  const box = new Box();
  // What pi starts outside a call, just before its end, looks like an end hook's work and gets this long.
  box.config('[cleanup]\nfinish = "1s"\n');
  plantInSupervisor(box, onSignal(code));
  const agent = await startHookedAgent(box);
  // On a busy machine the hook gives up, and the agent joins a little later.
  await until(async () => (await box.json(['ps'])).sessions.length === 1);
  agent.send(`${sleeper('left')} &`);
  await box.pid('left');
  const pid = await supervisorPid(box);
  process.kill(pid, signal);
  await until(() => !alive(pid), 45_000);
  expect([alive(agent.pid), await living(box, ['left'])]).toEqual([true, ['left']]);
  await agent.end();
  await allGone(box, ['left']);
  expect(await logged(box, 'replaced')).toMatchObject([{ pid, hang }]);
});

test('a suspended supervisor whose state is deleted is resumed, and its session is not lost', async () => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('left')} &`);
  await box.pid('left');
  const { pid, state } = await box.json(['daemon', 'status']);
  onTestFinished(() => dispose(pid));
  process.kill(pid, 'SIGSTOP');
  rmSync(state, { recursive: true });
  await box.berth(['ps']);
  await until(() => !alive(pid));
  await session.end();
  await allGone(box, ['left']);
});

test('a supervisor that is silent for long, but gets on with its work, is examined and left alone', async () => {
  const box = new Box();
  const trickle = `for (const until = process.cpuUsage().user + 20000; process.cpuUsage().user < until; );`;
  const gate = JSON.stringify(box.path('gate'));
  plantInSupervisor(box, onSignal(`while (!require('fs').existsSync(${gate})) { ${trickle} ${block(500)} }`));
  const session = await startSession(box, '', { env: { BERTH_DEBUG: '1' } });
  const { pid, state } = await box.json(['daemon', 'status']);
  process.kill(pid, 'SIGUSR2');
  await until(() => box.read(`${state}/replace.lock`) === '');
  // It stays silent until it has used more CPU time than a trickle could in the time that a blocked one is given.
  const cpuMs = () => processes.stat(pid).cpuMs;
  const examinedAt = cpuMs();
  await until(() => cpuMs() - examinedAt > 400, 60_000);
  box.write('gate', '');
  await until(async () => (await supervisorPid(box)) === pid && (await box.json(['daemon', 'status'])).responding);
  expect(await logged(box, 'replaced')).toEqual([]);
  await session.end();
});

/** The verdict after `count` samples, each made by `sample` from its number. */
function verdictAfter(count, sample, replacements = 0) {
  let silence = { firstCpuMs: 0, lastCpuMs: 0, suspended: 0, motionless: 0 };
  for (let n = 1; n <= count && !diagnose(silence, replacements); n++) {
    const { stopped = false, cpuMs = 0, elapsedMs = SAMPLE_MS } = sample(n);
    silence = addSample(silence, { stopped, cpuMs }, elapsedMs);
  }
  return diagnose(silence, replacements);
}

test('a sleep, a stalled machine or a throttle is no hang', () => {
  expect(verdictAfter(20, (n) => ({ elapsedMs: n === 3 ? 8 * 3600_000 : SAMPLE_MS }))).toBeUndefined();
  expect(verdictAfter(1000, (n) => ({ elapsedMs: n % 10 ? SAMPLE_MS : 3000 }))).toBeUndefined();
  expect(verdictAfter(300, (n) => ({ stopped: true, cpuMs: 10 * n }))).toBeUndefined();
});

test('each replacement gives the next supervisor four times as long', () => {
  const working = (n) => ({ cpuMs: SAMPLE_MS * n });
  expect([0, 1, 2].map((replacements) => verdictAfter(40, working, replacements))).toEqual([
    'spinning',
    undefined,
    undefined,
  ]);
  expect([1, 2].map((replacements) => verdictAfter(100, () => ({}), replacements))).toEqual(['blocked', undefined]);
  expect(verdictAfter(10, () => ({ stopped: true }), 5)).toBe('suspended');
});

test("a supervisor that has lost its watcher too is replaced when a session's end goes unanswered", async () => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('left')} &`);
  const pid = await supervisorPid(box);
  const watcher = await until(() => watcherOf(pid));
  process.kill(pid, 'SIGSTOP');
  process.kill(watcher, 'SIGKILL');
  await session.end();
  await allGone(box, ['left']);
  expect(await logged(box, 'replaced')).toMatchObject([{ pid }]);
});

/** Suspends the first supervisor when it has the lock, just before it writes its record. */
const suspendedAtStart = (box) => `
  const fs = require('fs'), { writeFileSync } = fs, first = ${JSON.stringify(box.path('first'))};
  fs.writeFileSync = (path, ...rest) => {
    if (String(path).includes('supervisor.json') && !fs.existsSync(first)) {
      writeFileSync(first, String(process.pid));
      process.kill(process.pid, 'SIGSTOP');
    }
    return writeFileSync(path, ...rest);
  };`;

test.for([
  ['a launch', ['berth', 'run', '--no-env', 'sleep', '600']],
  ['a command', ['berth', 'ps']],
])('%s replaces a supervisor that was suspended between its lock and its record', async ([, argv]) => {
  const box = new Box();
  plantInSupervisor(box, suspendedAtStart(box));
  box.start(argv);
  const pid = await box.pid('first');
  onTestFinished(() => dispose(pid));
  await until(() => !alive(pid), 60_000);
  await until(async () => (await box.json(['daemon', 'status'])).responding, 30_000);
  expect(await logged(box, 'replaced')).toMatchObject([{ pid, hang: 'suspended' }]);
  const { state } = await box.json(['daemon', 'status']);
  await until(() => !readdirSync(state).some((name) => name.startsWith('starting-')));
});

test('the watcher ends with its supervisor, and is started again if it is killed', async () => {
  const box = new Box();
  const session = await startSession(box);
  const pid = await supervisorPid(box);
  const watcher = () => watcherOf(pid);
  const first = await until(watcher);
  process.kill(first, 'SIGKILL');
  const second = await until(() => watcher() !== first && watcher());
  await session.end();
  process.kill(pid, 'SIGKILL');
  await until(() => !alive(second));
  expect(await box.json(['daemon', 'status'])).toMatchObject({ running: false });
});
