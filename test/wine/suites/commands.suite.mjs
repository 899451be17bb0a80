import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { test } from 'node:test';
import { actor, alive, Box, berth, fromPackage, NODE, until } from './box.mjs';

const CONVERSATION = 'c0ffee';

function accessListOf(pipe) {
  const koffi = fromPackage('koffi');
  const [kernel32, advapi32] = [koffi.load('kernel32.dll'), koffi.load('advapi32.dll')];
  const open = kernel32.func('void *CreateFileW(str16, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *)');
  const read = advapi32.func('int GetKernelObjectSecurity(void *, uint32_t, void *, uint32_t, void *)');
  const format = advapi32.func(
    'int ConvertSecurityDescriptorToStringSecurityDescriptorW(void *, uint32_t, uint32_t, _Out_ str16 *, void *)',
  );
  const [handle, descriptor, text] = [open(pipe, 0xc000_0000, 0, null, 3, 0, null), Buffer.alloc(4096), [null]];
  assert.ok(read(handle, 4, descriptor, descriptor.length, Buffer.alloc(4)) && format(descriptor, 1, 4, text, null));
  kernel32.func('int CloseHandle(void *)')(handle);
  return text[0];
}
/** One entry, which allows one account. */
const PRIVATE = /^D:P?\(A;;\w+;;;(S-1-5-21-[\d-]+|LA)\)$/;

test('racing callers share one broker, on a pipe that only its user can open', async (t) => {
  const box = new Box(t);
  const ensure = () => box.berth('broker', 'ensure', 'index', '--', ...actor('broker', ['serve']));
  const answers = (await Promise.all([1, 2, 3, 4].map(ensure))).map(({ stdout, stderr }) =>
    JSON.parse(stdout || stderr),
  );
  const [{ pid, socket }] = answers;
  assert.deepEqual(new Set(answers.map((answer) => answer.pid)), new Set([await box.pid('broker')]));
  assert.equal(answers.filter(({ started }) => started).length, 1);
  const client = connect(socket);
  assert.equal(Number(String(await once(client, 'data'))), pid);
  client.destroy();
  assert.match(accessListOf(socket), PRIVATE);
  assert.match(accessListOf((await box.json('daemon', 'status')).socket), PRIVATE);

  assert.equal((await box.berth('broker', 'stop', 'index')).status, 0);
  assert.equal(alive(pid), false);
});

test("a broker's missing command is named", async (t) => {
  const { status, stderr } = await new Box(t).berth('broker', 'ensure', 'index', '--', 'nonesuch');
  assert.equal(status, 1);
  assert.match(stderr, /broker index did not start: nonesuch was not found\. Check the command/);
});

test('a broker outlives the session that started it and its supervisor, while another holds it', async (t) => {
  const box = new Box(t);
  const ensure = ['run', berth('broker', 'ensure', 'index', '--', ...actor('broker', ['serve']))];
  const restart = [['run', berth('daemon', 'stop')], ensure];
  const first = box.start(berth('run', ...actor('first', ...restart)));
  const [agent, broker] = [await box.pid('first'), await box.pid('broker')];
  box.start(berth('run', ...actor('second', ensure)));
  const second = await box.pid('second');
  process.kill(agent, 'SIGKILL');
  await first.done;
  assert.equal(alive(broker), true);
  process.kill(second, 'SIGKILL');
  await until(() => !alive(broker));
});

test("each launch gets the registry's current variables, whatever their case", async (t) => {
  const box = new Box(t);
  const reg = (verb, name, ...rest) => execFileSync('reg', [verb, 'HKCU\\Environment', '/v', name, '/f', ...rest]);
  const [filled, chosen, secret] = ['Filled', 'Chosen', 'Secret'].map((name) => `Test${process.pid}${name}`);
  t.after(() => [filled, chosen, secret].map((name) => reg('delete', name)));
  for (const name of [filled, chosen, secret]) reg('add', name, '/d', 'old');
  const launch = async () => {
    const argv = berth('run', '--without', secret.toLowerCase(), 'node', '-p', 'JSON.stringify(process.env)');
    return JSON.parse((await box.start(argv, { env: { [chosen.toUpperCase()]: 'mine' } }).done).stdout);
  };
  assert.equal((await launch())[filled], 'old');
  reg('add', filled, '/t', 'REG_EXPAND_SZ', '/d', '%SystemRoot%\\new');
  const env = await launch();
  const ours = Object.entries(env).filter(([name]) => name.toLowerCase().startsWith(`test${process.pid}`));
  assert.deepEqual(Object.fromEntries(ours), {
    [filled]: `${process.env.SystemRoot}\\new`,
    [chosen.toUpperCase()]: 'mine',
  });
  const entries = env.PATH.toLowerCase().split(';');
  assert.ok(entries.some((entry) => entry.endsWith('\\wbem')));
  assert.equal(entries.filter((entry) => entry.endsWith('\\system32')).length, 1);
});

test('setup claude installs hooks that work and no prefix, and undo restores the bytes', async (t) => {
  const box = new Box(t);
  const before = '{\r\n  "model": "m"\r\n}\r\n';
  const settings = box.write('home/.claude/settings.json', before);
  assert.equal((await box.berth('setup', 'claude')).status, 0);
  const { hooks, env } = JSON.parse(box.read(settings));
  assert.equal(env, undefined);
  const directory = `home/.claude/session-env/${CONVERSATION}`;
  const files = [0, 1, 2, 3].map((n) => box.path(`${directory}/sessionstart-hook-${n}.sh`));
  const fire = (event, more) => {
    const { command, args } = hooks[event][0].hooks[0];
    const input = JSON.stringify({ hook_event_name: event, session_id: CONVERSATION });
    const env = { CLAUDE_CODE_SESSION_ID: CONVERSATION, CLAUDE_PID: String(process.pid), ...more };
    return box.start([command, ...args], { input, env }).done;
  };

  // Each is within the 8,191 characters, and their sum is not.
  for (const n of [0, 1, 2]) box.write(files[n], `export V${n}='${String(n).repeat(3000)}'\n`);
  assert.equal((await fire('UserPromptSubmit')).status, 0);
  assert.ok([0, 1, 2].reduce((sum, n) => sum + statSync(files[n]).size, 0) < 6000);
  const moved = box.list(directory).map((name) => box.read(`${directory}/${name}`));
  for (const n of [0, 1, 2]) assert.ok(moved.join('').includes(`V${n}='${String(n).repeat(3000)}'`));

  await until(async () => !(await fire('SessionStart', { CLAUDE_ENV_FILE: files[3] })).stdout.includes('berth:'));
  const { id, agent } = await box.session(process.pid);
  assert.equal(agent, 'claude');
  assert.match(box.read(files[3]), new RegExp(`BERTH_SESSION='${id}'`));

  assert.equal((await box.berth('setup', 'claude', '--undo')).status, 0);
  assert.equal(box.read(settings), before);
  assert.equal(existsSync(box.path('home/.local/share/berth/bin/claude.exe')), false);
});

test("Claude Code's launcher starts it in a job, with its hooks and no prefix", async (t) => {
  const box = new Box(t);
  box.write('bin/agent.js', 'console.log(JSON.stringify({ argv: process.argv.slice(2), env: process.env }))');
  box.write('bin/claude.cmd', `@"${NODE}" "%~dp0agent.js" %*\r\n`);
  box.env.Path = `${box.path('bin')};${box.env.Path}`;
  const plain = JSON.parse((await box.berth('run', 'claude', 'a b')).stdout);
  assert.deepEqual([plain.argv[0], plain.argv[2]], ['--plugin-dir', 'a b']);
  assert.equal(plain.env.CLAUDE_CODE_SHELL_PREFIX, undefined);

  await box.berth('setup', 'claude');
  box.env.Path = `${box.path('home/.local/share/berth/bin')};${box.env.Path}`;
  const { argv, env } = JSON.parse((await box.start(['cmd', '/d', '/c', 'claude', 'a b']).done).stdout);
  assert.deepEqual(argv, ['a b']);
  assert.match(env.BERTH_SESSION, /^\w{7}$/);
});

test('ps shows ports, and doctor finds nothing broken but what Wine lacks', async (t) => {
  const box = new Box(t);
  box.start(berth('run', ...actor('agent', ['detach', actor('server', ['listen', 'port'])])));
  const [agent, port] = [await box.pid('agent'), await until(() => Number(box.read('port')))];
  assert.equal((await box.json('ps', '--port', String(port))).listening, true);
  const { ports } = await box.session(agent);
  // Wine does not say whose a port is.
  if (process.env.BERTH_TEST_WINE) assert.match((await box.berth('ps', '--port', String(port))).stdout, /`netstat /);
  else assert.deepEqual(ports, [port]);
  const { stdout } = await box.berth('doctor');
  assert.match(stdout, /protection: job[\s\S]*the registry answered/);
  assert.match(stdout, process.env.BERTH_TEST_WINE ? /^problem +self-test[\s\S]*^1 problem/m : /No problems/);
});
