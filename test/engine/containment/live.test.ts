import { expect, test } from 'vitest';
import { ask } from '../../../src/base/protocol/connect.js';
import { berthPaths } from '../../../src/system/paths.js';
import { Box, until } from '../../support/box.js';
import { LOADS } from '../../support/limits.js';

test('a call waits for the supervisor only if the config has changed, and then not for ever', async () => {
  const box = new Box();
  box.config('[limits]\ncall_tasks = 70');
  const { state } = await box.json(['daemon', 'status']);
  // The stand-in for the supervisor notes each request, and answers none.
  const listener = `require('net').createServer((c) => c.pipe(process.stdout, { end: false })).listen('silent', () => console.log('ready'))`;
  const silent = box.start([process.execPath, '-e', listener]);
  await until(() => silent.output.stdout.includes('ready'));
  const wrapper = `${state}/sessions/$BERTH_SESSION/wrapper`;
  const script = `mkdir -p copy/sessions/$BERTH_SESSION/calls
    { cat ${wrapper}; echo socket=silent; } >copy/sessions/$BERTH_SESSION/wrapper
    export BERTH_STATE=$PWD/copy
    "$BERTH_SHELL" -c 'echo before'; echo 'tree_tasks = 90' >>${box.berthHome}/config.toml; "$BERTH_SHELL" -c 'echo after'`;
  expect((await box.berth(['run', '--no-env', 'sh', '-c', script])).stdout).toBe('before\nafter\n');
  await until(() => silent.output.stdout.match(/call\.end/g).length === 2);
  expect(silent.output.stdout.match(/call\.(settings|end)/g)).toEqual(['call.end', 'call.settings', 'call.end']);
});

test('berth limit finds the session of its workspace, and nested sessions follow but for their own flags', async () => {
  const box = new Box();
  const inner = ['berth', 'run', '--no-env', '--call-tasks', '50', 'sh', '-c', 'echo $$ >ready; exec sleep 300'];
  box.start(['berth', 'run', '--no-env', '--call-memory', '1G', '--call-tasks', '50', ...inner]);
  await box.pid('ready');
  const root = await box.json(['limit', '--call-memory', '2G', '--call-tasks', '60', '--tree-tasks', '900']);
  const nested = (await box.json(['ps'])).sessions.find(({ parent }) => parent === root.id);
  expect([root.limits, nested.limits]).toMatchObject([
    { callMemory: 2 ** 31, callTasks: 60, treeTasks: 900 },
    { callMemory: 2 ** 31, callTasks: 50, treeTasks: 900 },
  ]);
  expect(await box.berth(['limit', nested.id, '--tree-tasks', '5'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`Name its root session, ${root.id}.`),
  });
  expect((await box.berth(['limit', '--call-memory', 'lots'])).status).toBe(2);
  await box.berth(['stop', root.id]);
});

test('after a cap has fired, an edit reaches a session that makes no calls', async () => {
  const box = new Box();
  box.config('[limits]\ntree_memory = "40M"');
  box.start(['berth', 'run', '--no-env', 'sh', '-c', `${LOADS}/hog 80; echo $$ >capped; exec sleep 300`]);
  await box.pid('capped');
  box.config('[limits]\ntree_memory = "1G"');
  const { state } = await box.json(['daemon', 'status']);
  const [{ id }] = (await box.json(['ps'])).sessions;
  // This is the round that the supervisor makes by itself every ten seconds.
  await ask('daemon.recover', {}, { paths: berthPaths(box.berthHome), timeoutMs: 30_000 });
  await until(() => JSON.parse(box.read(`${state}/sessions/${id}/session.json`)).caps.treeMemory === 2 ** 30);
  await box.berth(['stop', id]);
});
