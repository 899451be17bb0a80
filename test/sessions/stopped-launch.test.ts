import { expect, test } from 'vitest';
import { until } from '../support/box.js';
import { MARKS, scenarioBox } from '../support/scenario.js';

const sessionsOf = async (box) => (await box.json(['ps'])).sessions;

/** A launch that is held still once its session is open, and before its agent has started. It is then asked to stop. */
async function stopHeldLaunch(box) {
  box.write(
    '../home/.bash_profile',
    `echo $$ >${box.path('probe')}; until [ -e ${box.path('go')} ]; do sleep 0.05; done`,
  );
  const launcher = box.start(['berth', 'run', 'sleep', '300']);
  await box.pid('probe');
  process.kill(launcher.pid, 'SIGSTOP');
  box.write('go', '');
  const { id } = await until(async () => (await sessionsOf(box))[0]);
  return { launcher, stop: box.berth(['stop', id]) };
}

test.for(MARKS)('an agent that starts just after its session was stopped is ended too (%s marks)', async (marks) => {
  const box = scenarioBox(marks, '[env]\ntimeout = "10s"');
  const { launcher, stop } = await stopHeldLaunch(box);
  await until(async () => (await sessionsOf(box))[0]?.state !== 'starting');
  process.kill(launcher.pid, 'SIGCONT');
  await until(() => launcher.signalCode);
  expect(launcher.signalCode).toMatch(/^SIG(TERM|KILL)$/);
  expect((await stop).status).toBe(0);
  expect(await sessionsOf(box)).toEqual([]);
});

test('a launch that stays suspended does not hold up a stop for good', async () => {
  const box = scenarioBox('native', '[env]\ntimeout = "10s"');
  const { stop } = await stopHeldLaunch(box);
  expect((await stop).status).toBe(0);
  expect(await sessionsOf(box)).toEqual([]);
});
