import { expect, test } from 'vitest';
import { need } from '../../support/box.js';
import { checkDiskScenario, DISK_SCENARIOS } from '../../support/disk.js';
import { LOADS, sections } from '../../support/limits.js';
import { scenarioBox } from '../../support/scenario.js';

const OWN_MOUNTS = ['unshare', '--map-current-user', '--keep-caps', '--mount'];

/** The supervisor starts inside the namespace, and so sees the small file system too. */
async function play(context, name: string): Promise<string> {
  const box = scenarioBox('native');
  need(context, (await box.run(['sh', '-c', `${OWN_MOUNTS.join(' ')} true`])).status === 0, 'mount namespaces');
  const script = `mount -t tmpfs -o size=128m none /dev/shm && ${LOADS}/disk.sh ${name} 2>&1; berth daemon stop >&2`;
  const { stdout } = await box.run([...OWN_MOUNTS, 'sh', '-c', script]);
  return sections(stdout)[name];
}

test.for(DISK_SCENARIOS)('under the watchdog: %s', async (name, context) => {
  checkDiskScenario(name, await play(context, name));
});

test('on the model of macOS, a runaway log is stopped', async () => {
  const box = scenarioBox('macOS', '[limits]\ndisk_floor = "100%"\n');
  const call = `"$BERTH_SHELL" -c '${LOADS}/scribbler log app.log 300'`;
  const { stderr, status } = await box.berth(['run', '--no-env', '--', 'sh', '-c', `${call}; exit $?`]);
  expect(stderr).toContain(`stopped because it was writing ${box.cwd}/app.log (`);
  expect(status).toBe(143);
});

test('on a real disk that is below its floor, a writer of many files is stopped', async () => {
  const box = scenarioBox('native', '[limits]\ndisk_floor = "100%"\n');
  const call = `"$BERTH_SHELL" -c '${LOADS}/scribbler many parts 300'`;
  const { stderr, status } = await box.berth(['run', '--no-env', '--', 'sh', '-c', `${call}; exit $?`]);
  expect(stderr).toContain(`stopped because it was writing many files in ${box.cwd}/parts/ (at least`);
  expect(status).toBe(143);
});
