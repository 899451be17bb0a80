import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onMac } from '../../mac/mac.js';
import { alive, need, until } from '../../support/box.js';
import { Crowd, isStopped, JOB, parentOf, pausedBehindAnother } from './crowd.js';

test('an unknown call is paused unseen by its shell, and the next time it waits before it starts', async () => {
  const crowd = onMac(new Crowd());
  // With job control, a shell that saw its child stop would go on at once, with status 147.
  // The model is slow to read, so the job grows slowly enough to be paused within the last 10 MiB.
  const script = `set -m; ${JOB} 120 young 0.04; echo status $?`;
  const { first, second } = await pausedBehindAnother(crowd, script);
  expect(second.asks()).toBe(false);
  expect((await crowd.held('paused')).hold.reason).toMatch(/growing, with 1 heavy command ahead of it in the 200 MiB/);
  expect(await crowd.finish('old')).toEqual({ status: 0, output: 'old done\n' });
  await crowd.grown('young');
  expect((await crowd.finish('young')).output).toMatch(
    /^young done\nstatus 0\n\nberth: this command was paused for \d/,
  );

  await until(second.asks);
  expect(readFileSync(join(first.state, 'history.json'), 'utf8')).not.toMatch(/young|job |\/work/);
  first.call('old', `${JOB} 120 old 0.002 2>&1 | tail -5`);
  await crowd.pid('old.pid');
  second.call('young', script);
  await crowd.held('waiting');
  second.call('light', 'echo at once');
  expect(await crowd.result('light')).toEqual({ status: 0, output: 'at once\n' });
  expect(crowd.has('young.pid')).toBe(false);
  expect(crowd.read('young.out')).toMatch(/^berth: this command is waiting for memory: it needs about 1\d\d MiB.*\n$/);
  await crowd.finish('old');
  await crowd.pid('young.pid');
  const log = (await crowd.berth(['log', '--json'])).stdout;
  for (const event of ['paused', 'resumed', 'waiting', 'admitted'])
    expect(log).toMatch(new RegExp(`"event": ?"${event}"`));

  // The same call now waits on the other side, and its supervisor is killed.
  first.call('old', `${JOB} 120 old 0.002`);
  await crowd.held('waiting');
  process.kill((await crowd.json(['daemon', 'status'])).pid, 'SIGKILL');
  await crowd.pid('old.pid');
});

test('kill -9 of the supervisor resumes a paused call, which says that it was paused', async () => {
  const crowd = new Crowd();
  const { young } = await pausedBehindAnother(crowd, `${JOB} 70 young 0.03; true`);
  process.kill((await crowd.json(['daemon', 'status'])).pid, 'SIGKILL');
  await until(() => !isStopped(young));
  expect(await crowd.finish('young')).toMatchObject({
    status: 0,
    output: expect.stringContaining('paused for a while'),
  });
});

test('nothing stays paused after TERM or kill -9 of the helper, or kill -9 of the agent', async () => {
  const crowd = new Crowd();
  let { second, young } = await pausedBehindAnother(crowd);
  const pauseAgain = async (tag: string) => {
    await until(() => !alive(young));
    await crowd.result('young');
    second.call('young', `exec ${JOB} 120 young 0.03 ${tag}`);
    young = await crowd.pid('young.pid');
    await until(() => isStopped(young));
  };
  process.kill(parentOf(young), 'SIGTERM');
  expect((await crowd.result('young')).status).toBe(143);
  await pauseAgain('b');
  process.kill(parentOf(young), 'SIGKILL');
  await pauseAgain('c');
  process.kill(second.pid, 'SIGKILL');
  await until(() => !alive(young));
  expect((await crowd.finish('old')).status).toBe(0);
});

test('a pause ends at its bound, and if that fills the ceiling the youngest call is stopped, though it is the smaller', async () => {
  const crowd = new Crowd('[sharing]\nmax_wait = "500ms"');
  await pausedBehindAnother(crowd, `${JOB} 100 young 0.02`);
  const { status, output } = await crowd.result('young');
  expect(status).toBe(143);
  expect(output).toMatch(/berth: this command was stopped because the machine was full.*worth running again\.\n$/);
  expect(await crowd.finish('old')).toEqual({ status: 0, output: 'old done\n' });
});

test('a paused server goes on when a client connects', async () => {
  const crowd = new Crowd();
  const listener = `$main::s = IO::Socket::UNIX->new(Local => q(young.sock), Listen => 1); do q(${JOB})`;
  const { young } = await pausedBehindAnother(crowd, `exec perl -MIO::Socket::UNIX -e '${listener}' 72 young 0.03`);
  const client = connect(crowd.path('young.sock')).on('error', () => {});
  await crowd.pid('young.full');
  expect(isStopped(young)).toBe(false);
  client.destroy();
});

test('with sharing off nothing is held, and share_cores sizes a new call without overriding the user', async (context) => {
  need(context, availableParallelism() > 1, 'two cores');
  const crowd = new Crowd('[sharing]\nenabled = false\nshare_cores = true');
  crowd.env.GOMAXPROCS = '77';
  const session = await crowd.session('only');
  const report = 'echo $GOMAXPROCS ${CARGO_BUILD_JOBS-none} $(env -u OMP_NUM_THREADS nproc)';
  session.call('alone', report);
  expect((await crowd.result('alone')).output).toBe(`77 none ${availableParallelism()}\n`);
  session.call('old', `${JOB} 120 old 0.002`);
  await crowd.grown('old');
  session.call('beside', report);
  const half = Math.ceil(availableParallelism() / 2);
  expect((await crowd.result('beside')).output).toBe(`77 ${half} ${half}\n`);
  session.call('young', `${JOB} 60 young`);
  await crowd.grown('young');
  expect(await crowd.finish('young')).toEqual({ status: 0, output: 'young done\n' });
});

test("a waiting call that its agent stops, as Claude Code's own reaper may, never runs", async () => {
  const crowd = new Crowd();
  const [first, second] = await Promise.all([crowd.session('first'), crowd.session('second')]);
  const build = `${JOB} 120 "$(cat name)" 0.002`;
  crowd.write('name', 'learned');
  first.call('learned', build);
  await crowd.grown('learned');
  await crowd.finish('learned');
  await until(second.asks);
  crowd.write('name', 'old');
  first.call('old', build);
  await crowd.grown('old');
  crowd.write('name', 'young');
  second.call('young', build);
  process.kill(Number((await crowd.held('waiting')).id.split('.')[1]), 'SIGTERM');
  expect((await crowd.result('young')).status).toBe(143);
  await crowd.finish('old');
  expect((await crowd.calls()).filter(({ hold }) => hold)).toEqual([]);
  expect(crowd.has('young.pid')).toBe(false);
});
