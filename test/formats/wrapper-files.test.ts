// The files through which the first release's supervisor and call wrapper spoke. An upgrade finds them in every running
// session. The samples were captured from that release, so a test changes only the pids in its own copies.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify, processes } from '../../src/system/processes.js';
import { SHIPPED } from '../native/rig.js';
import { Box, until } from '../support/box.js';

const sample = (name: string) => readFileSync(new URL(`v1/${name}`, import.meta.url), 'utf8');
const ID = sample('agents/123').trim();

/** Lays out a running session's folder as the first release left it. No supervisor runs yet. */
async function oldSession(wrapper: string) {
  const box = new Box();
  const { state } = await box.json(['daemon', 'status']);
  const child = box.start(['sleep', '300']);
  const agent = identify(child.pid);
  const now = { id: ID, tree: ID, realm: processes.realm(), agent, since: agent.start, tagged: false };
  const folder = join(state, 'sessions', ID);
  const index = box.write(join(state, 'agents', String(agent.pid)), sample('agents/123'));
  box.write(join(folder, 'session.json'), JSON.stringify({ ...JSON.parse(sample('session.json')), ...now }));
  box.write(join(folder, 'wrapper'), sample(wrapper).replace(/^(1 \d+) \d+ \d+/, `$1 ${agent.pid} ${agent.start}`));
  for (const number of ['52', '56']) box.write(join(folder, 'calls', number), sample(`calls/${number}`));
  return { box, child, folder, index, env: { BERTH_STATE: state, BERTH_SESSION: ID } };
}

test("a supervisor reads version 1 calls, and removes the session's files at its end", async () => {
  const { box, child, folder, index } = await oldSession('wrapper-portable');
  const wrapper = box.start(['sleep', '300']);
  box.write(join(folder, 'calls/71'), sample('calls/71').replace('71', String(wrapper.pid)));
  const listedCalls = async () => {
    const [{ calls }] = (await box.json(['ps'])).sessions;
    return Object.fromEntries(calls.map((call) => [call.id, call]));
  };
  await expect.poll(listedCalls, { timeout: 30_000 }).toMatchObject({
    [`${ID}.52`]: { state: 'finished', status: 3 },
    [`${ID}.56`]: { state: 'finished', status: 143, cpuMs: 240, capped: true },
    [`${ID}.71`]: { state: 'running' },
  });
  expect(box.read(index)).toBe(sample('agents/123'));

  wrapper.kill('SIGKILL');
  child.kill('SIGKILL');
  await until(() => !existsSync(folder) && !existsSync(index));
});

test.for(['wrapper', 'wrapper-portable'])('beside a version 1 %s file, a command runs as it is', async (name) => {
  const { box, env } = await oldSession(name);
  const outcome = await box.run([SHIPPED, 'call', 'sh', '-c', 'echo "[$BERTH_CALL]"; exit 3'], { env });
  expect(outcome).toMatchObject({ status: 3, stdout: '[]\n', stderr: '' });
});
