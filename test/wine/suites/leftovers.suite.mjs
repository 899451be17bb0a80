// Wine gives no process another's CPU time, writes or connections, so a hook's work is the one reason to stay that it shows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { actor, alive, Box, berth, NODE, until } from './box.mjs';

const AS_GIT_HOOK = `const env = { ...process.env, GIT_EXEC_PATH: 'git-core' };
child_process.spawn(process.argv[1], process.argv.slice(2), { env, detached: true, stdio: 'ignore' }).unref()`;

test("a git hook's work gets its time to finish, and no more", async (t) => {
  const box = new Box(t);
  box.write('berth/config.toml', '[cleanup]\nfinish = "8s"\n');
  const hook = ['run', [NODE, '-e', AS_GIT_HOOK, ...actor('hook')]];
  const run = box.start(berth('run', '--no-env', ...actor('agent', hook, ['await', 'go'], ['exit', 0])));
  const worker = await box.pid('hook');
  box.write('go', '');
  assert.match((await run.done).stderr, /has 8s to finish/);
  assert.ok(alive(worker));
  await until(() => !alive(worker));
});
