import { existsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, LAB, need, until, which } from '../../support/box.js';
import { LOADS } from '../../support/limits.js';
import { allGone, scenarioBox, startSession } from '../../support/scenario.js';

const call = (box: Box, flags: string[], script: string) =>
  box.berth(['run', '--no-env', ...flags, '--', 'sh', '-c', '"$BERTH_SHELL" -c "$0"; exit $?', script]);

test('memory that a program has given back to the kernel does not count against its cap', async (context) => {
  need(context, which('python3'), 'python3');
  const box = scenarioBox('native');
  box.write(
    'churn.py',
    `import mmap, time
blocks = []
for index in range(12):
    block = mmap.mmap(-1, 20 << 20, mmap.MAP_PRIVATE)
    for at in range(0, len(block), 4096): block[at] = 1
    if index >= 2: block.madvise(mmap.MADV_FREE)
    blocks.append(block)
    time.sleep(0.05)
time.sleep(0.5)
print('finished')`,
  );
  expect(await call(box, ['--call-memory', '120M'], 'python3 churn.py')).toMatchObject({
    status: 0,
    stdout: 'finished\n',
  });
});

test("a stopped command's EXIT trap still tidies up", async () => {
  const box = scenarioBox('native');
  const { status } = await call(
    box,
    ['--call-memory', '50M'],
    `trap 'echo tidied >trace' EXIT; ${LOADS}/hog 200; : >trace`,
  );
  expect([status, box.read('trace')]).toEqual([143, 'tidied\n']);
});

test.for([
  ['grows', `${LOADS}/hog 300`, "call's memory limit"],
  ['forks', `${LOADS}/storm 100`, "call's task limit"],
  ['fills the disk', `${LOADS}/scribbler log large 300`, 'it was writing'],
])('a leftover that seems to be saving is still stopped when its child %s', async ([, runaway, reason]) => {
  const box = scenarioBox('native', '[cleanup]\nlinger = 0\nfinish = 0\n[limits]\ndisk_floor = "100%"\n');
  box.write(
    'leftover.sh',
    `trap 'started=1' TERM; echo $$ >leftover
    until [ "$started" ]; do sleep 0.05; done
    trap '' TERM; for n in {1..25}; do echo saving >>log; sleep 0.1; done
    ${runaway} & while :; do echo saving >>log; sleep 0.1; done`,
  );
  const flags = ['--call-memory', '100M', '--call-tasks', '40'];
  const session = await startSession(box, `"$BERTH_SHELL" -c 'bash leftover.sh >/dev/null 2>&1 &'`, { flags });
  await box.pid('leftover');
  await session.end();
  await allGone(box, ['leftover']);
  await until(async () => (await box.berth(['log'])).stdout.includes(reason));
});

test('"auto" and "off" are taken by the config and the flags, and are sizes in JSON', async () => {
  const box = new Box();
  box.config('[limits]\ntree_memory = "off"\n');
  const session = await startSession(box);
  const { limits } = (await box.json(['ps'])).sessions[0];
  expect(limits.callMemory).toBe(limits.treeMemory);
  expect(limits.callMemory).toBeLessThanOrEqual(totalmem());
  expect((await box.berth(['limit', session.id])).stdout).toMatch(/--call-memory +auto\n[\s\S]*--tree-memory +off\n/);
  const changed = await box.berth(['limit', session.id, '--call-memory', 'off', '--tree-memory', 'auto']);
  expect(changed.stdout).toMatch(/--call-memory +off +set[\s\S]*--tree-memory +auto +set/);
  expect((await box.json(['limit', session.id])).flags).toEqual({
    callMemory: limits.callMemory,
    treeMemory: limits.treeMemory,
  });
  expect((await box.berth(['config'])).stdout).toMatch(/call_memory = "auto" +default\n[\s\S]*tree_memory = "off"/);
  const { settings } = await box.json(['config']);
  expect(settings.find(({ key }) => key === 'limits.total_memory').value).toBe(limits.callMemory);
  await session.end();
});

test('a server of the agent that is stopped at a ceiling has one name, for the model and for the user', async (context) => {
  const node = join(LAB, 'node-24/bin/node');
  need(context, existsSync(node), 'Node 24, whose processes are all called MainThread (run .ci/install)');
  const box = scenarioBox('native');
  box.write(
    'indexer.js',
    'const kept = []; setInterval(() => kept.length < 300 && kept.push(Buffer.alloc(2 ** 20, 1)), 5)',
  );
  const script = `${node} indexer.js; "$BERTH_SHELL" -c true 2>&1; true`;
  const { stdout, stderr } = await box.berth(['run', '--no-env', '--tree-memory', '100M', '--', 'bash', '-c', script]);
  expect(stdout).toContain('berth: a helper of the agent (indexer.js) was stopped');
  expect(stderr).toContain('berth: stopped a helper of the agent (indexer.js)');
});
