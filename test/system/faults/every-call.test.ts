// No reading may lead to a stop by being wrong: each fault is caught by the self-test, or stops nothing.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { system } from '../../../src/system/linux/index.js';
import { alive, dispose, until } from '../../support/box.js';
import { CALLS, FIGURES_OF_STAT } from './calls.js';
import { FaultyBox, type Platform } from './faulty-box.js';
import type { Fault } from './spoil.js';

// The compiler makes each platform name every member, with `undefined` for a call that it lacks.
test('every call in the System interface has a row', () => {
  const calls = Object.entries(system).flatMap(([part, members]) =>
    Object.entries(members).flatMap(([name, one]) =>
      one === undefined || typeof one === 'function' ? `${part}.${name}` : [],
    ),
  );
  expect(Object.keys(CALLS).sort()).toEqual(calls.sort());
});

const WANTED = ['worker', 'server'];
// The call holds a fifth of its cap. It leaves a job at work, a server that gets a client, and a process that is idle.
const CALL = `
nohup perl -e 'open F, ">log"; for (1 .. 2000) { syswrite F, "x" x 8192; select undef, undef, undef, 0.05 }' >/dev/null 2>&1 &
echo $! >worker
perl -MIO::Socket::IP -e '$s = IO::Socket::IP->new(LocalHost => "127.0.0.1", Listen => 5); open F, ">port"; print F $s->sockport; close F; $c = $s->accept; sleep 300' >/dev/null 2>&1 &
echo $! >server
sleep 300 >/dev/null 2>&1 &
echo $! >idle
perl -e '$held = "x" x 15e6; select undef, undef, undef, 0.6; select undef, undef, undef, 0.05 until -e "connected"' && echo finished`;

/** Runs one session to its end, and expects that nothing wanted was stopped. It gives what Berth said. */
async function runSession(platform: Platform, faults: Fault[]): Promise<string> {
  const box = new FaultyBox(platform, faults);
  onTestFinished(() => box.plant([]));
  box.write('call', CALL);
  const bystander = box.start(['sleep', '300']);
  const run = box.start([
    'berth',
    'run',
    '--no-env',
    '--call-memory',
    '150M',
    '/bin/sh',
    '-c',
    '"${BERTH_SHELL:-sh}" call',
  ]);
  await until(() => existsSync(box.path('idle')) || run.exitCode !== null);
  if (existsSync(box.path('idle'))) {
    const [idle, ...wanted] = await Promise.all(['idle', ...WANTED].map((name) => box.pid(name)));
    onTestFinished(() => [idle, ...wanted].forEach(dispose));
    const client = connect(await box.pid('port'), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void client.destroy());
    await once(client, 'connect');
    box.write('connected', '');
    const { stdout, stderr } = await run.done;
    expect([stdout, wanted.map(alive), alive(bystander.pid)], stderr).toEqual(['finished\n', [true, true], true]);
    return stderr;
  }
  // That call throws to say that the agent's command can't be run.
  expect([faults[0].call, alive(bystander.pid)], run.output.stderr).toEqual(['commands.wordsForHelper', true]);
  return run.output.stderr;
}

describe.for(['linux', 'darwin'] as const)('on %s', (platform) => {
  const faults = Object.entries(CALLS).flatMap(([call, row]) =>
    (['failure', 'tenfold'] as const).map((how) => {
      const check = row.isCaughtOnlyOnLinux && platform !== 'linux' ? undefined : row[how];
      return { call, how, check, isAlone: how === 'failure' && !!row.isTriedAlone };
    }),
  );
  const uncaught = faults.filter(({ check }) => !check);

  test('the self-test passes with no fault, and catches each that its row says', async () => {
    const box = new FaultyBox(platform);
    expect(await box.json(['doctor', '--self-test'])).toMatchObject({ ok: true, failures: [] });
    const figures = Object.entries(FIGURES_OF_STAT).map(([figure, check]) => ({
      call: 'processes.stat',
      how: 'tenfold',
      figure,
      check,
    }));
    const caught = [...faults.filter(({ check }) => check), ...figures];
    const model = platform === 'darwin' ? ['--require', join(box.dist, 'mac.cjs')] : [];
    const { stdout, stderr } = await box.run([
      process.execPath,
      ...model,
      join(box.dist, 'try-each.cjs'),
      JSON.stringify(caught),
    ]);
    expect(stderr).toBe('');
    const found = JSON.parse(stdout);
    expect(caught.filter(({ check }, index) => found[index][0]?.check !== check)).toEqual([]);
  }, 180_000);

  // That the idle process is stopped shows that no fault has kept Berth from coming to the others.
  test.for(['failure', 'tenfold'])('every other %s stops nothing that is wanted', async (how) => {
    const together = uncaught.filter((one) => one.how === how && !one.isAlone);
    expect(await runSession(platform, together)).toContain('stopped 1 leftover process (sleep)');
  });

  test.for(uncaught.filter(({ isAlone }) => isAlone))(
    'a failure of $call stops nothing that is wanted',
    async (fault) => {
      await runSession(platform, [fault]);
    },
  );
});
