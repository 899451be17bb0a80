import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { identify } from '../../src/system/processes.js';
import { installWithoutHelper } from '../launch/without-helper.js';
import { alive, until } from '../support/box.js';
import { allGone, living, MARKS, scenarioBox, sessionGone, sleeper, startSession } from '../support/scenario.js';

/** A session with a leftover, whose launcher and supervisor both died before its agent was on record. */
async function sessionWithoutReport(box) {
  // The agent must outlast its input, which closes with its launcher.
  const session = await startSession(box, `${sleeper('left')} & trap 'exec sleep 300' EXIT`);
  await box.pid('left');
  await until(async () => (await box.json(['ps'])).sessions[0]?.pid === session.pid);
  const { pid: supervisor, state } = await box.json(['daemon', 'status']);
  const launcher = identify(session.run.pid);
  // A launcher that is held still starts no new supervisor.
  process.kill(launcher.pid, 'SIGSTOP');
  await box.berth(['daemon', 'stop']);
  process.kill(launcher.pid, 'SIGKILL');
  await until(() => !alive(supervisor) && !alive(launcher.pid));
  const folder = `${state}/sessions/${session.id}`;
  const record = JSON.parse(box.read(`${folder}/session.json`));
  box.write(`${folder}/session.json`, JSON.stringify({ ...record, state: 'starting', agent: launcher }));
  return { ...session, folder };
}

test.for(MARKS)('a leftover is not taken for an agent that has ended unreported (%s marks)', async (marks) => {
  const box = scenarioBox(marks);
  const { id } = await sessionWithoutReport(box);
  await sessionGone(box, id);
  await allGone(box, ['left']);
});

test('an unreported agent that lives on keeps its session and its processes', async () => {
  const box = scenarioBox('native');
  // Only there does an agent outlive its launcher.
  installWithoutHelper(box);
  const { pid, folder } = await sessionWithoutReport(box);
  // This name is a stored format, so a later release must still read it.
  expect(readdirSync(folder)).toContain(`agent-${pid}@${identify(pid).start}`);
  await until(async () => (await box.json(['ps'])).sessions[0]?.state === 'running');
  expect((await box.json(['ps'])).sessions).toMatchObject([{ pid }]);
  expect(await living(box, ['agent', 'left'])).toEqual(['agent', 'left']);
  process.kill(pid, 'SIGKILL');
  await allGone(box, ['left']);
});
