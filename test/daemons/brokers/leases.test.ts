import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { plantInSupervisor } from '../../supervisor/planted.js';
import { alive, need, until, which } from '../../support/box.js';
import { dial, gone, Site, tell } from './site.js';

const CLEAR = `echo '{"hook_event_name":"SessionEnd","reason":"clear"}' | CLAUDE_PID=$PPID berth hook claude`;

test.each([
  ['unset', undefined, '/data'],
  ['set', '/data', undefined],
])('a broker registered with CLAUDE_PLUGIN_DATA %s ends with a session that has the reverse', async (_, one, two) => {
  const site = new Site();
  const first = await site.session({ env: { CLAUDE_PLUGIN_DATA: one } });
  const second = await site.session({ env: { CLAUDE_PLUGIN_DATA: two } });
  const { pid } = await first.ensure();
  expect(await second.ensure()).toMatchObject({ pid, started: false });
  await first.end();
  await until(async () => `${(await site.list())[0].holders}` === second.id);
  await second.end();
  await gone(pid);
  expect(site.starts).toEqual([pid]);
  await until(() => site.files.length === 0);
  expect(await site.events('stopped')).toMatchObject([{ pid, signal: 'TERM', reason: 'its last holder ended' }]);
});

test('with two holders, /clear and kill -9 of one change nothing, and kill -9 of the other stops it', async () => {
  const site = new Site();
  const [first, second] = await Promise.all([site.session(), site.session()]);
  const { pid, socket } = await first.ensure(['--idle', '1ms']);
  await second.ensure();
  const client = await dial(socket);
  expect(await first.run(CLEAR)).toMatchObject({ status: 0, stderr: '' });
  expect((await site.list())[0].holders).toEqual([first.id, second.id]);
  expect(await client.ask('ping')).toBe(String(pid));
  client.close();

  process.kill(first.pid, 'SIGKILL');
  await until(async () => `${(await site.list())[0].holders}` === second.id);
  expect(await tell(socket)).toBe(pid);
  process.kill(second.pid, 'SIGKILL');
  await gone(pid);
});

test("it runs without the caller's session variables, outlives the call, and has none of them on disk", async () => {
  const site = new Site();
  const secret = 'made-up-value-3f9a';
  const tied = { CLAUDE_CODE_SESSION_ID: 'a', CLAUDE_ENV_FILE: '/e', CLAUDE_PID: '1', CODEX_THREAD_ID: 't' };
  const session = await site.session({ env: { ...tied, MINE: secret } });
  const { pid, socket } = await session.ensure(['--shutdown', `bye ${secret}`], [secret]);
  await tell(socket, `env ${site.path('env')}`);
  const env = JSON.parse(site.read('env'));
  expect(env).toMatchObject({ MINE: secret, BERTH_BROKER_SOCKET: socket, BERTH_HOME: site.berthHome });
  const names = [...Object.keys(tied), 'BERTH_SESSION', 'BERTH_CALL', 'BERTH_SHELL'];
  expect(names.filter((name) => name in env)).toEqual([]);
  expect(JSON.stringify((await site.json(['ps'])).sessions)).not.toContain(`"pid":${pid},`);
  expect(await site.run(['grep', '-r', secret, site.berthHome])).toMatchObject({ status: 1, stdout: '' });
  await session.end();
  await gone(pid);
  expect(site.lines('starts.notes')).toEqual(['bye']);
});

test('a holder is the calling process, not the session that its environment names', async () => {
  const site = new Site();
  const session = await site.session();
  await site.ensure([], [], { env: { BERTH_SESSION: session.id, BERTH_STATE: site.paths.state } });
  expect((await site.list())[0].holders).toEqual([]);
});

test('an agent that becomes a session only after its hook has asked still holds the broker', async () => {
  const site = new Site();
  const start = `echo '{"hook_event_name":"SessionStart"}' | CLAUDE_PID=$$ berth hook claude`;
  const agent = site.start(['sh', '-c', `berth "$@"; ${start}; echo joined; read -r _`, 'sh', ...site.ensureWords()]);
  await until(() => agent.output.stdout.includes('joined'));
  const { pid } = await until(async () => (await site.list()).find(({ holders }) => holders.length === 1));
  agent.stdin?.end();
  await gone(pid);
});

test('a client from outside keeps it past its last holder, and no longer', async () => {
  const site = new Site();
  const session = await site.session();
  const { pid, socket } = await session.ensure();
  const client = await dial(socket);
  await session.end();
  await until(async () => (await site.list())[0].holders.length === 0);
  expect(await client.ask('block 500')).toBe(String(pid));
  client.close();
  await gone(pid);
});

const CLIENT = `require('net').connect(process.argv[1], () => console.log('connected'))`;

test.for([
  ['beside it', []],
  ['in a sandbox with its own network', ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--die-with-parent']],
] as const)(
  'with no holder it outstays its idle time for a client %s, until that is killed',
  async ([, sandbox], context) => {
    if (sandbox.length > 0) need(context, which('bwrap'), 'bubblewrap');
    const site = new Site('', '300ms');
    const session = await site.session();
    // The session holds it only until the client has connected.
    const { pid, socket } = await session.ensure(['--idle', '200ms'], ['deaf']);
    const client = site.start([...sandbox, process.execPath, '-e', CLIENT, socket]);
    await until(() => client.output.stdout);
    await session.end();
    await until(async () => (await site.list())[0].holders.length === 0);
    // A caller from outside any session puts it back under the idle rule.
    await site.ensure();
    await sleep(1200);
    expect(await site.list()).toMatchObject([{ pid, state: 'running', clients: 1 }]);
    client.kill('SIGKILL');
    await gone(pid);
    await until(async () => (await site.events('stopped'))[0].reason === 'it was idle for 200ms');
  },
);

test('brief connections count as use', async () => {
  const site = new Site();
  const { pid, socket } = await site.ensure(['--idle', '3s']);
  for (const end = Date.now() + 4500; Date.now() < end; await sleep(200)) expect(await tell(socket)).toBe(pid);
});

test('a busy broker is not mistaken for a dead one', async () => {
  const site = new Site();
  const { pid, socket } = await site.ensure();
  process.kill(pid, 'SIGSTOP');
  const reply = tell(socket);
  expect(await site.ensure()).toEqual({ pid, socket, started: false });
  expect(await site.list()).toMatchObject([{ state: 'running', clients: 1 }]);
  process.kill(pid, 'SIGCONT');
  expect(await reply).toBe(pid);
});

test('a socket that the probe may not connect to is not a dead broker', async () => {
  const site = new Site();
  const first = await site.ensure();
  await site.run(['chmod', '0', first.socket]);
  await expect(dial(first.socket)).rejects.toThrow('EACCES');
  expect(await site.ensure()).toEqual({ ...first, started: false });
  expect(alive(first.pid)).toBe(true);
});

test("a broker whose clients can't be counted gets its idle time after its last holder", async () => {
  const site = new Site();
  plantInSupervisor(
    site,
    `const fs = require('fs'), real = fs.readFileSync;
    fs.readFileSync = (path, ...rest) => real(String(path).endsWith('/net/unix') ? '/' : path, ...rest);`,
  );
  const session = await site.session();
  const { pid } = await session.ensure(['--idle', '3s']);
  const endedBy = Date.now();
  await session.end();
  await gone(pid);
  expect(Date.now() - endedBy).toBeGreaterThan(2400);
});
