// The sessions and their supervisor are held to one core, so that one busy process fills the machine.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { getPriority } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { priorityGuard } from '../../../src/guards/cpu/priority.js';
import { allowedWaitMs } from '../../../src/guards/cpu/turns.js';
import { lessonFrom } from '../../../src/guards/turns/lessons.js';
import { NO_TURNS } from '../../../src/guards/turns/state.js';
import { alive, need, until } from '../../support/box.js';
import { LOADS } from '../../support/limits.js';
import { Crowd } from '../turns/crowd.js';

const BURN = `${LOADS}/burn`;
const ONE_CORE = ['taskset', '-c', /^Cpus_allowed_list:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]];
const sessionNice = (pid: number) => Number(readFileSync(`/proc/${pid}/autogroup`, 'utf8').split(' ')[2]);

test('a job waits no longer than sharing would cost it, and a short one never waits for a long one', () => {
  const full = (seconds: number) => ({ cores: 8, aloneMs: seconds * 1000 });
  expect(allowedWaitMs(full(10), [full(10), full(4)], 8)).toBe(14_000);
  expect(allowedWaitMs(full(5), [full(300)], 8)).toBe(0);
  // Two jobs of five cores hardly slow each other, so the third does better to join them.
  expect(allowedWaitMs({ cores: 5, aloneMs: 10_000 }, Array(2).fill({ cores: 5, aloneMs: 10_000 }), 8)).toBe(0);

  /** Shares the cores step by step, and gives the time at which the first job ends. */
  const bySharing = (jobs) => {
    let [now, done] = [0, 0];
    for (; done < jobs[0].aloneMs; now += 10) {
      const wanted = jobs.filter(({ aloneMs }) => aloneMs > done).reduce((total, { cores }) => total + cores, 0);
      done += 10 * Math.min(1, 8 / wanted);
    }
    return now;
  };
  const job = fc.record({ cores: fc.integer({ min: 5, max: 8 }), aloneMs: fc.integer({ min: 1000, max: 20_000 }) });
  const costsNoMore = (own, ahead) => allowedWaitMs(own, ahead, 8) <= bySharing([own, ...ahead]) - own.aloneMs + 20;
  fc.assert(fc.property(job, fc.array(job, { minLength: 1, maxLength: 5 }), costsNoMore), { seed: 28 });
});

test('a known heavy command gives way, and waits for another only as long as that is expected to take', async () => {
  const crowd = new Crowd('', 'auto');
  const first = await crowd.session('first', ONE_CORE);
  const second = await crowd.session('second', ONE_CORE);
  const suite = `${BURN} 2.5 "$(cat name)"`;
  const start = (session, name: string) => {
    crowd.write('name', name);
    session.call(name, suite);
  };
  start(first, 'learned');
  expect(await crowd.result('learned')).toEqual({ status: 0, output: '' });
  await until(second.asks);

  // This run goes on until the next has started, as one that needed the other would.
  start(first, 'old');
  crowd.write('old.more', '');
  const old = await crowd.pid('old.pid');
  start(second, 'young');
  await until(() => crowd.read('young.out'));
  second.call('light', 'echo at once');
  expect(await crowd.result('light')).toEqual({ status: 0, output: 'at once\n' });
  expect(crowd.read('young.out')).toMatch(
    /^berth: this command is waiting for the CPU: .* 1 heavy command ahead of it\. It starts by itself, within [\d.]+m?s\.\n$/,
  );
  await crowd.pid('young.pid');
  expect([alive(old), getPriority(old), getPriority(first.pid)]).toEqual([true, 10, getPriority()]);
  rmSync(crowd.path('old.more'));
  expect([(await crowd.result('old')).status, (await crowd.result('young')).status]).toEqual([0, 0]);
  expect((await crowd.berth(['log'])).stdout).not.toMatch(/paused|capped/);

  crowd.config('[sharing]\nenabled = false\n');
  await until(async () => (await crowd.calls()) && !second.asks());
  start(first, 'one');
  const one = await crowd.pid('one.pid');
  start(second, 'two');
  await crowd.pid('two.pid');
  await crowd.calls();
  expect([crowd.read('two.out'), getPriority(one)]).toEqual(['', getPriority()]);
});

test("an unknown call's workers give way, and the server that it then starts has its priority", async (context) => {
  need(context, existsSync('/proc/self/autogroup'), 'a kernel that groups processes by session');
  const crowd = new Crowd('', 'auto');
  const session = await crowd.session('agent', ONE_CORE);
  // Agents start each call in a kernel session of its own.
  session.call('dev', `setsid -w sh -c '${BURN} 0.5 a & ${BURN} 0.5 b & wait; exec ${BURN} serve server'`);
  for (const name of ['a', 'b']) crowd.write(`${name}.more`, '');
  const worker = await crowd.pid('a.pid');
  await until(() => getPriority(worker) === 10 && sessionNice(worker) === 10);
  expect([getPriority(session.pid), sessionNice(session.pid)]).toEqual([getPriority(), 0]);

  // The next supervisor undoes what this one did.
  process.kill((await crowd.json(['daemon', 'status'])).pid, 'SIGKILL');
  for (const name of ['a', 'b']) rmSync(crowd.path(`${name}.more`));
  const server = await crowd.pid('server.full');
  await until(async () => (await crowd.calls()) && sessionNice(server) === 0);
  expect(getPriority(server)).toBe(getPriority());
  crowd.write('server.go', '');
  expect((await crowd.result('dev')).status).toBe(0);
});

test('a busy background process gets its share back when it is kept', async (context) => {
  need(context, existsSync('/proc/self/autogroup'), 'a kernel that groups processes by session');
  const crowd = new Crowd('', 'auto');
  const session = await crowd.session('agent', ONE_CORE);
  session.call('start', `: >job.more; setsid ${BURN} 0 job >/dev/null 2>&1 &`);
  const job = await crowd.pid('job.pid');
  try {
    await until(() => sessionNice(job) === 10);
    expect(await crowd.berth(['keep', String(job)])).toMatchObject({ status: 0 });
    await until(() => sessionNice(job) === 0);
    expect(getPriority(job)).toBe(getPriority());
  } finally {
    rmSync(crowd.path('job.more'));
  }
});

test.for([
  [['berth-call', '-c', 'make'], false],
  [['java', 'GradleDaemon'], true],
])('a call after which %s still runs has left a process: %s', ([argv, leavesProcesses]) => {
  const snapshot = { cores: 2, units: [{ id: 'a.1', processes: [{ argv }] }] };
  const finished = { id: 'a.1', session: {}, ending: 'succeeded', cpuMs: 5000, durationMs: 5000, hasKept: false };
  expect(lessonFrom(snapshot, NO_TURNS, finished)).toMatchObject([{ run: { cpu: { leavesProcesses } } }]);
});

test.for([
  ['starts it', `keep --name web -- ${BURN} serve web`, false],
  ['finds it running', `keep --name web -- ${BURN} serve web`, true],
  ['names its pid', `--version; ${BURN} serve web >/dev/null 2>&1 & "$NODE" "$PROGRAM" keep --name web $!`, false],
])('a known heavy command that keeps a server does not lower it, where its first run %s', async ([, keep, runs]) => {
  const crowd = new Crowd('', 'auto');
  Object.assign(crowd.env, { NODE: process.execPath, PROGRAM: crowd.program });
  const session = await crowd.session('agent', ONE_CORE);
  const deploy = async () => {
    session.call('deploy', `${BURN} 2.2 && "$NODE" "$PROGRAM" ${keep}`);
    expect(await crowd.result('deploy')).toMatchObject({ status: 0 });
    const priority = getPriority(await crowd.pid('web.full'));
    expect(await crowd.berth(['stop', 'web'])).toMatchObject({ status: 0 });
    for (const file of ['web.full', 'web.sock']) rmSync(crowd.path(file));
    return priority;
  };
  if (runs) await crowd.berth(['keep', '--name', 'web', '--', BURN, 'serve', 'web']);
  expect([await deploy(), await deploy()]).toEqual([getPriority(), getPriority()]);
});

test('a known heavy command gives way after a head start, for which a pass is asked', () => {
  const unit = { id: 'a.1', call: 1, processes: [] };
  const known = { cpu: { hasSucceeded: true, leavesProcesses: false } };
  const settingsOf = () => ({ sharing: { enabled: true } });
  const after = (ranMs: number, phase = 'running') => {
    const turns = [{ id: unit.id, phase, processes: [], known, ranMs }];
    return priorityGuard.judge({ units: [unit], turns, settingsOf, elapsed: 0, cores: 2 }, priorityGuard.initial);
  };
  expect(after(200)).toMatchObject({ actions: [], passInMs: 300 });
  expect(after(499, 'paused').passInMs).toBe(1000);
  expect(after(500)).toMatchObject({ actions: [{ do: 'yield', unit }], passInMs: Number.POSITIVE_INFINITY });
});
