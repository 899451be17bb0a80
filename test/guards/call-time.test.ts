import { expect, test } from 'vitest';
import { alive, Box, until } from '../support/box.js';
import { LOADS } from '../support/limits.js';
import { Crowd } from './turns/crowd.js';

test('limits.call_time stops a call whole and says why, and leaves servers and returned calls alone', async () => {
  const crowd = new Crowd('call_time = "3s"\n', 'auto');
  const session = await crowd.session('agent');
  session.call('server', `${LOADS}/burn serve server`);
  session.call('returned', 'sleep 100 >/dev/null 2>&1 & echo $! >background');
  const spared = [await crowd.pid('server.full'), await crowd.pid('background')];
  session.call('nested', `berth run --no-env -- sh -c 'echo $$ >inner; exec sleep 100'`);
  session.call('slow', 'echo began; sleep 100; echo ran on');
  expect(await crowd.result('slow')).toEqual({
    status: 143,
    output: expect.stringMatching(
      /^began\n\nberth: this command was stopped because it reached the call's time limit of 3s\. .*limits\.call_time.*\n$/,
    ),
  });
  const inner = await crowd.pid('inner');
  await until(() => !alive(inner));
  expect((await crowd.result('nested')).output).toContain("the call's time limit of 3s");
  expect(spared.map(alive)).toEqual([true, true]);
  expect((await crowd.berth(['log', '--json'])).stdout).toMatch(/"event":"capped".*"kind":"time","limit":3000/);
  expect(await crowd.finish('server')).toEqual({ status: 0, output: '' });
});

test.for(['"soon"', '"5ms"', '-1', 'true'])(
  'call_time = %s is refused with the forms that are allowed',
  async (value) => {
    const box = new Box();
    box.config(`[limits]\ncall_time = ${value}\n`);
    const { stdout, stderr } = await box.berth(['config']);
    expect(stdout + stderr).toMatch(
      /call_time is not valid. Make it a time of at least a second, such as 90s or 30m, or "off"/,
    );
  },
);
