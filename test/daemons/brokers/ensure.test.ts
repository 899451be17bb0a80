import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, need, PACKAGE, until, which } from '../../support/box.js';
import { dial, gone, SERVER, Site, tell } from './site.js';

test('50 racing callers get one process, and all connect', async () => {
  const site = new Site();
  const all = await Promise.all(Array.from({ length: 50 }, () => site.ensure()));
  expect(site.starts).toHaveLength(1);
  expect(await Promise.all(all.map(({ socket }) => tell(socket)))).toEqual(all.map(() => site.starts[0]));
  expect(new Set(all.map(({ pid }) => pid))).toEqual(new Set(site.starts));
  expect(all.filter(({ started }) => started)).toHaveLength(1);
});

test("a workspace has one broker, whatever the caller's variables or spelling of the directory", async () => {
  const site = new Site();
  for (const directory of ['repo/a b/.git', 'other', 'tmp']) mkdirSync(site.path(directory), { recursive: true });
  // The inner `.git` is empty, as the one that Codex's sandbox makes for a moment is.
  site.write('repo/.git/HEAD', 'ref: refs/heads/main\n');
  symlinkSync(site.path('repo'), site.path('link'));
  const first = await site.ensure([], [], { cwd: site.path('repo') });
  const env = { TMPDIR: site.path('tmp'), XDG_RUNTIME_DIR: '/none', HOME: '/none', CLAUDE_PLUGIN_DATA: '/data' };
  expect(await site.ensure([], [], { cwd: site.path('link/a b'), env })).toEqual({ ...first, started: false });
  expect((await site.ensure(['--workspace', 'link/a b/'])).pid).toBe(first.pid);
  expect((await site.ensure([], [], { cwd: site.path('other') })).pid).not.toBe(first.pid);
  expect(site.starts).toHaveLength(2);
});

test('a failed start gives its last lines, a crash loop backs off, and a mended command runs at once', async () => {
  const site = new Site();
  const script = 'echo run >> runs; seq 100; printf "no \\033[2Jport\\n" >&2; exit 3';
  const attempt = () => site.berth(['broker', 'ensure', 'echo', '--', 'sh', '-c', script]);
  const first = await attempt();
  expect(first.status).toBe(1);
  expect(first.stderr).toMatch(
    /^berth: \| 92\n.*\| no \\x1b\[2Jport\nberth: broker echo did not start: it exited with status 3/s,
  );

  const refusal = await until(async () => /.*has failed (\d+) times in a row.*/s.exec((await attempt()).stderr));
  expect(refusal[0]).toContain('| 100');
  expect(site.lines('runs')).toHaveLength(Number(refusal[1]));
  expect(await site.list()).toMatchObject([{ state: 'failed', pid: null, reason: 'it exited with status 3' }]);
  expect((await site.berth(['broker', 'logs', 'echo', '-n', '2'])).stdout).toBe('100\nno \\x1b[2Jport\n');
  expect((await site.ensure()).started).toBe(true);
});

test('a program that is missing, or never listens, is reported and leaves nothing running', async () => {
  const site = new Site();
  expect((await site.berth(['broker', 'ensure', 'a', 'no-such-program'])).stderr).toMatch(/no-such-program.*not found/);
  const script = 'echo $$ > pid; exec sleep 600';
  const { stderr } = await site.berth(['broker', 'ensure', 'b', '--timeout', '1s', '--', 'sh', '-c', script]);
  expect(stderr).toContain('it did not listen within 1s');
  expect(site.lines('pid').map(Number).filter(alive)).toEqual([]);
});

test('a broker that forks into the background is followed', async () => {
  const site = new Site();
  const daemon = ['sh', '-c', '"$0" "$1" slow &', process.execPath, SERVER];
  const { pid, socket } = JSON.parse((await site.berth(['broker', 'ensure', 'echo', '--', ...daemon])).stdout);
  expect(await tell(socket)).toBe(pid);
  await site.berth(['broker', 'stop', 'echo']);
  expect(alive(pid)).toBe(false);
});

test('a broker that died, or lost its socket, is replaced at the same address', async () => {
  const site = new Site('', '300ms');
  const first = await site.ensure([], ['child']);
  const child = await site.pid('starts.child');
  process.kill(first.pid, 'SIGKILL');
  await gone(first.pid);
  const second = await site.ensure();
  expect(second).toMatchObject({ socket: first.socket, started: true });
  expect(alive(child)).toBe(false);
  rmSync(second.socket);
  const third = await site.ensure();
  expect(await tell(first.socket)).toBe(third.pid);
  expect(site.starts.filter(alive)).toEqual([third.pid]);
});

test('a new version drains the old once, and two versions in alternation do not loop', async () => {
  const site = new Site('[brokers]\ndrain = "60s"');
  const old = await site.ensure(['--version', '1']);
  const client = await dial(old.socket);
  const upgrade = site.ensure(['--version', '2']);
  await until(async () => (await site.list())[0].state === 'draining');
  expect(await client.ask('ping')).toBe(String(old.pid));
  client.close();
  const { pid } = await upgrade;
  expect(alive(old.pid)).toBe(false);

  for (let round = 0; round < 2; round++) {
    const { status, stderr } = await site.berth(site.ensureWords(['--version', '1']));
    expect([status, stderr]).toEqual([1, expect.stringContaining('runs version 2, which replaced 1')]);
    expect((await site.ensure(['--version', '2'])).pid).toBe(pid);
    await site.killSupervisor();
  }
  expect((await site.ensure()).pid).toBe(pid);
  expect(site.starts).toEqual([old.pid, pid]);
});

test('a client that never leaves does not hold up a new version, nor does a broken one evict the old twice', async () => {
  const site = new Site('[brokers]\ndrain = "300ms"');
  await dial((await site.ensure(['--version', '1'])).socket);
  const broken = () => site.berth(['broker', 'ensure', 'echo', '--version', '2', '--', 'false']);
  expect((await broken()).stderr).toContain('did not start');
  const { pid } = await site.ensure(['--version', '1']);
  expect((await broken()).stderr).toContain('runs version 1, which replaced 2');
  expect(site.starts.filter(alive)).toEqual([pid]);
});

test('logs are bounded, and can be followed', async () => {
  const site = new Site();
  const { socket } = await site.ensure();
  const [{ log }] = await site.list();
  await tell(socket, `say ${'x'.repeat(99)} 50000`);
  await until(() => statSync(log).size + statSync(`${log}.1`).size <= 2 ** 21);
  expect(statSync(log).mode & 0o777).toBe(0o600);
  const follower = site.start(['berth', 'broker', 'logs', 'echo', '-f', '-n', '1']);
  await until(() => follower.output.stdout);
  await tell(socket, 'say later');
  await until(() => follower.output.stdout.endsWith('x\nlater\n'));
});

test('misuse is refused with status 2 and starts nothing', async () => {
  const site = new Site();
  const cases = {
    ensure: 'has no name',
    'ensure echo': 'has no command',
    'ensure ../up -- true': "can't be named",
    'ensure 123 -- true': "can't be named",
    'ensure echo --idle soon -- true': 'Give a duration',
    'ensure echo --version -- true': '--version needs a version',
    'ensure echo --workspace nowhere -- true': 'nowhere is not a directory',
    'ensure echo --nope -- true': 'no option --nope',
    stop: 'either a broker or --orphans',
  };
  for (const [line, message] of Object.entries(cases)) {
    expect(await site.berth(['broker', ...line.split(' ')])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect(await site.supervisor()).toBeFalsy();
  expect((await site.berth(['broker', 'ensure', '--help'])).stdout).toContain('--idle <duration>');
  expect((await site.berth(['broker', 'stop', 'echo'])).status).toBe(1);
});

test('the library finds, lists and stops the same broker as the command', async () => {
  const site = new Site();
  const script = `
    const { ensureBroker, listBrokers, stopBroker } = require(${JSON.stringify(join(PACKAGE, 'dist/index.cjs'))});
    (async () => console.log(JSON.stringify([
      await ensureBroker({ name: 'echo', command: ['false'] }),
      await listBrokers(),
      await stopBroker('echo'),
      await ensureBroker({ name: 'echo', command: ['sh', '-c', 'echo $WHY; exit 1'], env: { WHY: 'full' } })
        .catch(({ code, message }) => [code, message.split('\\n')[1]]),
    ])))();`;
  const { pid, socket } = await site.ensure();
  expect(JSON.parse((await site.run([process.execPath, '-e', script])).stdout)).toMatchObject([
    { pid, socket, started: false },
    [{ name: 'echo', pid, origin: 'berth', state: 'running', workspace: site.cwd, clients: 0, processes: 1 }],
    [{ name: 'echo', pid }],
    ['start-failed', 'full'],
  ]);
  expect(alive(pid)).toBe(false);
});

test('a sandboxed caller finds the broker, but may not start or replace one unless the config allows it', async (context) => {
  need(context, which('bwrap'), 'bubblewrap');
  const site = new Site();
  const sandbox = ['bwrap', '--ro-bind', '/', '/', '--dev', '/dev', '--unshare-pid', '--proc', '/proc', 'berth'];
  const inside = (...flags: string[]) =>
    site.run([...sandbox, ...site.ensureWords(flags)], { env: { TMPDIR: '/none' } });
  const refusal = { status: 1, stderr: expect.stringContaining('would run outside the sandbox') };
  await site.list();
  expect(await inside()).toMatchObject(refusal);
  const { pid } = await site.ensure();
  expect(JSON.parse((await inside()).stdout)).toMatchObject({ pid, started: false });
  expect(await inside('--version', '2')).toMatchObject(refusal);
  expect(await site.list()).toMatchObject([{ pid, state: 'running' }]);
  site.config('[brokers]\nstart_from_sandbox = true');
  expect(JSON.parse((await inside('--version', '2')).stdout).started).toBe(true);
});

test('a caller with no_new_privs, as Landlock needs, starts no broker in a supervisor that lacks it', async () => {
  const site = new Site();
  const ensure = () => site.run(['setpriv', '--no-new-privs', 'berth', ...site.ensureWords([])]);
  await site.list();
  // Many containers set the flag for everything in them, the supervisor included.
  const isInherited = /^NoNewPrivs:\s*1/m.test(readFileSync('/proc/self/status', 'utf8'));
  const refusal = { status: 1, stderr: expect.stringContaining('would run outside the sandbox') };
  expect(await ensure()).toMatchObject(isInherited ? { status: 0 } : refusal);
  await site.berth(['broker', 'stop', 'echo']);
  await site.berth(['daemon', 'stop']);
  expect(JSON.parse((await ensure()).stdout).started).toBe(true);
});
