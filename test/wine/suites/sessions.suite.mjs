import assert from 'node:assert/strict';
import { test } from 'node:test';
import { actor, alive, BERTH, Box, berth, fromPackage, NODE, until } from './box.mjs';

/** Starts a process with no parent left and no variables. */
const orphan = (name) => ['run', actor('middle', ['bare', actor(name)], ['exit', 0])];

test('a session has its streams, its variables and its exit status', async (t) => {
  const box = new Box(t);
  const script = `console.log(fs.readFileSync(0, 'utf8'), process.env.BERTH_SESSION); console.error('e'); process.exit(7)`;
  const { status, stdout, stderr } = await box.start(berth('run', '--no-env', 'node', '-e', script), { input: 'in' })
    .done;
  assert.match(stdout, /^in \w{7}\n$/);
  assert.deepEqual([status, stderr], [7, 'e\n']);
  assert.equal((await box.json('daemon', 'status')).protection, 'job');
  assert.equal((await box.berth('run', 'no-such-agent')).status, 127);
});

test('a forced kill of the agent ends a detached grandchild, and neither a bystander nor what was kept', async (t) => {
  const box = new Box(t);
  box.start(actor('bystander'));
  const keep = ['run', berth('keep', '--', ...actor('kept', orphan('kept-orphan')))];
  const later = ['detach', actor('later', ['detach', actor('later-child')])];
  const run = box.start(berth('run', ...actor('agent', orphan('grandchild'), keep, later)));
  const [agent, grandchild] = [await box.pid('agent'), await box.pid('grandchild')];
  const wanted = await Promise.all(['bystander', 'kept', 'later', 'later-child'].map((name) => box.pid(name)));
  const { id, protection, processes } = await box.session(agent);
  assert.equal(protection, 'job');
  assert.ok(processes.some(({ pid }) => pid === grandchild));
  assert.equal((await box.json('keep', String(await box.pid('later')))).session, id);

  process.kill(agent, 'SIGKILL');
  assert.match((await run.done).stderr, /stopped \d leftover process/);
  assert.equal(alive(grandchild), false);
  assert.deepEqual(wanted.filter(alive), wanted);
  const { stdout: log } = await box.berth('log', '--json');
  assert.match(log, new RegExp(`\\(pid ${grandchild}\\) with KILL: its agent ended`));
});

test('the agent outlives the supervisor and ends with its launcher, and the next supervisor finds its job', async (t) => {
  const box = new Box(t);
  const run = box.start(berth('run', ...actor('agent', ['await', 'go'], orphan('grandchild'))));
  const agent = await until(async () => (await box.json('ps')).sessions.find(({ state }) => state === 'running').pid);
  const supervisor = (await box.json('daemon', 'status')).pid;
  // After any other exit, the launcher would start the next one.
  await box.berth('daemon', 'stop');
  await until(() => !alive(supervisor));
  box.write('go', '');
  assert.equal(await box.pid('agent'), agent);
  const grandchild = await box.pid('grandchild');

  // Now only the grandchild's inherited handle keeps the job's name.
  run.kill('SIGKILL');
  await until(() => !alive(agent));
  assert.equal(alive(grandchild), true);
  await box.berth('ps');
  await until(() => !alive(grandchild));
});

test('berth stop ends a tree, but not what a nested session kept before it ended', async (t) => {
  const box = new Box(t);
  const brief = berth('run', ...actor('brief', ['detach', actor('server')], ['await', 'kept'], ['exit', 0]));
  const nested = berth('run', ...actor('nested', orphan('grandchild')));
  const run = box.start(berth('run', ...actor('agent', ['run', brief], ['detach', nested])));
  const server = await box.pid('server');
  await box.json('keep', String(server));
  box.write('kept', '');
  const tree = await Promise.all(['agent', 'nested', 'grandchild'].map((name) => box.pid(name)));
  const [outer, inner] = [await box.session(tree[0]), await box.session(tree[1])];
  assert.equal(inner.parent, outer.id);
  assert.ok(inner.processes.some(({ pid }) => pid === tree[2]));

  assert.equal((await box.berth('stop', outer.id)).status, 0);
  await run.done;
  assert.deepEqual([...tree, server].filter(alive), [server]);
});

test('racing launches share one supervisor', async (t) => {
  const box = new Box(t);
  const names = ['a', 'b', 'c'];
  for (const name of names) box.start(berth('run', ...actor(name)));
  const agents = await Promise.all(names.map((name) => box.pid(name)));
  await until(async () => {
    assert.deepEqual(new Set((await box.json('ps')).sessions.map(({ pid }) => pid)), new Set(agents));
    return true;
  });
});

const AWKWARD = [
  'a b',
  '',
  'say "hi" & echo x> planted',
  '^|<>()',
  'C:\\dir name\\',
  'a\\"b',
  '!OS!',
  'é漢',
  '--k=v,w;',
];
const ECHO = 'console.log(JSON.stringify(process.argv.slice(2)))';
const NPM_LAUNCHER = String.raw`@ECHO off
GOTO start
:find_dp0
SET dp0=%~dp0
EXIT /b
:start
SETLOCAL
CALL :find_dp0

IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\echo.js" %*
`;

async function launch(box, name, args) {
  box.write('bin/node_modules/echo.js', ECHO);
  return box.start(berth('run', '--no-env', name, ...args), { env: { Path: `${box.path('bin')};${box.env.Path}` } })
    .done;
}

test("npm's .cmd launcher gets any argument intact, and one in the current directory is not run", async (t) => {
  const box = new Box(t);
  box.write('bin/agent.cmd', NPM_LAUNCHER.replaceAll('\n', '\r\n'));
  box.write('bin/agent', '#!/bin/sh\n');
  box.write('agent.cmd', '@echo planted');
  const args = [...AWKWARD, '%PATH% 100%', 'two\nlines', 'x'.repeat(9000)];
  assert.deepEqual(JSON.parse((await launch(box, 'agent', args)).stdout), args);
});

test('any other batch file gets its arguments intact, or a refusal', async (t) => {
  const box = new Box(t);
  box.write('bin/agent.cmd', `@"${NODE}" "%~dp0node_modules\\echo.js" %*\r\n`);
  // Wine's cmd.exe expands a line until no variable is left, so nothing can get a % past it.
  const args = [...AWKWARD, ...(process.env.BERTH_TEST_WINE ? [] : ['%PATH% 100%'])];
  assert.deepEqual(JSON.parse((await launch(box, 'agent', args)).stdout), args);
  assert.equal(box.list('.').includes('planted'), false);
  const { status, stderr } = await launch(box, 'agent', ['two\nlines']);
  assert.equal(status, 126);
  assert.match(stderr, /line break/);
});

test('with koffi broken, `berth run` still runs the agent', async (t) => {
  const box = new Box(t);
  const koffi = JSON.stringify(fromPackage.resolve('koffi'));
  const breaker = box.write('break.cjs', `require(${koffi}).load = () => { throw new Error('broken') }`);
  box.write('bin/agent.cmd', '@echo ran %1\r\n@exit /b 3\r\n');
  const argv = [NODE, '--require', breaker, BERTH, 'run', box.path('bin/agent'), 'x'];
  const { status, stdout } = await box.start(argv).done;
  assert.deepEqual([status, stdout], [3, 'ran x\r\n']);
});
