import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { alive, BERTH, need, PACKAGE, until, which } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { filesHolding, PLANTED, User } from './user.js';

const KEY = 'ANTHROPIC_API_KEY';
const show = (...names) => ['sh', '-c', `echo ${names.map((name) => `\${${name}-unset}`).join(' ')}`];

/** Runs a module that has the installed library as `berth`, and gives what it returns. */
async function withLibrary(user, body, prefix = [], env = {}) {
  const library = pathToFileURL(join(PACKAGE, 'dist/index.js'));
  const script = `import * as berth from '${library}'; console.log(JSON.stringify(await (async () => { ${body} })()))`;
  const { stdout, stderr } = await user.box.run([...prefix, process.execPath, '--input-type=module', '-e', script], {
    env,
  });
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

test('20 concurrent cold launches on a slow rc start one shell, and warm ones none', async (context) => {
  const user = new User(context);
  user.rc('sleep 0.9', 'export K=1');
  // The shell competes for the CPU with all these launches.
  user.box.config('[env]\ntimeout = "60s"');
  for (const count of [20, 3]) {
    const launches = await Promise.all(Array.from({ length: count }, () => user.box.berth(['run', ...show('K')])));
    expect(launches.map(({ stdout }) => stdout)).toEqual(Array(count).fill('1\n'));
    expect(user.starts).toBe(1);
  }
});

test('the planted value reaches the session, and no command line, output or file', async (context) => {
  need(context, which('strace'), 'strace');
  const user = new User(context);
  user.rc('exec 2>>~/rc.log', 'export COPY=$PLANTED_TOKEN');
  const commands = [
    `berth run -- sh -c '"$BERTH_SHELL" -c "printenv COPY | wc -c"'`,
    ...['', '--all', '--json', 'explain COPY', 'explain COPY --json', 'refresh'].map((args) => `berth env ${args}`),
    'berth log',
    'berth daemon stop',
  ];
  const strace = ['strace', '-f', '-qq', '-s', '65536', '-e', 'trace=execve', '-o', user.home('execs')];
  const { stdout, stderr, status } = await user.box.run([...strace, 'sh', '-ec', commands.join('\n')]);
  expect(status, stderr).toBe(0);
  expect(Number.parseInt(stdout, 10)).toBe(PLANTED.length + 1);
  expect(stderr).toMatch(/^berth: imported from your shell.*PLANTED_TOKEN/);
  expect(user.box.read(user.home('execs'))).toContain('__berth_report');
  expect(stdout + stderr).not.toContain(PLANTED);
  expect([...filesHolding(PLANTED, user.box.root), ...filesHolding(PLANTED, '/dev/shm')]).toEqual([]);
});

test("a session gets its own launch's variables, not those that the supervisor was started with", async (context) => {
  const user = new User(context);
  user.rc('export L=current');
  user.box.config('[env]\nnames = ["L"]');
  await user.box.berth(['run', 'true'], { env: { K: 'old', DELETED: '1' } });
  const { stdout } = await user.box.berth(['run', ...show('K', 'DELETED', 'L')], { env: { K: 'new', L: 'frozen' } });
  expect(stdout).toBe('new unset current\n');
});

test('a tool under a literal ~ in PATH can be launched', async (context) => {
  const user = new User(context);
  user.box.write(user.home('b/tool'), '#!/bin/sh\necho found\n', 0o755);
  user.rc("PATH='~/b:/usr/bin'");
  expect((await user.box.berth(['run', 'tool'], { env: { PATH: '/usr/bin:/bin' } })).stdout).toBe('found\n');
});

test('flags, per-agent lists and nesting decide what is imported', async (context) => {
  const user = new User(context);
  user.rc(`export K=1 ${KEY}=dummy`);
  const run = async (...args) => (await user.box.berth(['run', ...args, ...show('K', KEY)])).stdout.trim();
  const agent = user.box.write('agent', '#!/bin/sh\nwhile [ "$1" != sh ]; do shift; done\nexec "$@"\n', 0o755);
  const claude = ['--agent', 'claude', agent];
  expect(await run()).toBe('1 dummy');
  expect(await run('--no-env')).toBe('unset unset');
  expect(await run(...claude)).toBe('1 unset');
  expect(await run('berth', 'run', ...claude)).toBe('1 unset');
  expect(await run('--without', 'K', 'berth', 'run')).toBe('unset dummy');
  user.box.config(`[agents.claude.env]\nimport = "listed"\nnames = ["${KEY}"]`);
  expect(await run(...claude)).toBe('unset dummy');
});

test('an agent that the rc starts causes no recursion', async (context) => {
  const user = new User(context);
  user.rc(`BERTH_HOME=${user.box.berthHome} ${process.execPath} ${BERTH} run -- touch ~/inner`, 'export K=1');
  expect((await user.box.berth(['run', ...show('K', 'BERTH_PROBE')])).stdout).toBe('1 unset\n');
  expect([user.starts, readdirSync(user.box.home).includes('inner')]).toEqual([1, true]);
});

test("the probe neither reads nor writes the launch's terminal", async (context) => {
  const user = new User(context);
  user.rc('echo NOISE; echo NOISE >/dev/tty; stty -echo </dev/tty; read a </dev/tty', 'export K=1');
  const terminal = new Terminal(context, user.box, ['berth', 'run', 'sh', '-c', 'echo "K=$K."; read a']);
  await terminal.see('K=1.');
  expect(await terminal.screen()).not.toContain('NOISE');
});

test('a hanging rc delays a launch by one deadline, and its processes are stopped and logged', async (context) => {
  const user = new User(context);
  user.rc('sleep 600 & echo $! >~/sleeper; wait');
  user.box.config('[env]\ntimeout = "2s"');
  const { stdout, stderr, status } = await user.box.berth(['run', ...show('K')], { env: { K: 'mine' } });
  expect([stdout, status]).toEqual(['mine\n', 0]);
  expect(stderr).toMatch(/^berth: \/.*bash did not finish starting within 2s[^\n]*\n$/);
  const sleeper = await user.box.pid(user.home('sleeper'));
  await until(async () => !alive(sleeper) && (await user.box.berth(['log'])).stdout.includes(`(pid ${sleeper})`));
});

test('the next supervisor stops the probe of one that was killed', async (context) => {
  const user = new User(context);
  user.rc('echo $$ >~/shell; sleep 600');
  const asking = user.box.start(['berth', 'env']);
  const shell = await user.box.pid(user.home('shell'));
  const { pid } = await user.box.json(['daemon', 'status']);
  asking.kill('SIGKILL');
  await asking.done;
  process.kill(pid, 'SIGKILL');
  await until(() => !alive(pid));
  await user.box.berth(['ps']);
  await until(() => !alive(shell));
});

test('`berth env` reports differences and withheld keys, and explains one name', async (context) => {
  const user = new User(context);
  const rc = user.rc('export K=1', `export ROTATED=new ${KEY}=dummy`);
  const env = { ROTATED: 'old' };
  const { stdout } = await user.box.berth(['env'], { env });
  expect(stdout).toMatch(/differs.*\n {2}ROTATED\n/);
  expect(stdout).toContain(`${KEY} is withheld from claude`);
  expect((await user.box.berth(['env', 'explain', 'K'])).stdout).toContain(`K is set from your shell.\nRule (filled)`);
  const explain = (...args) => user.box.json(['env', 'explain', ...args], { env });
  expect(await explain('K')).toMatchObject({ set: true, source: 'shell', rule: 'filled', assignedAt: `${rc}:3` });
  expect(await explain('ROTATED')).toMatchObject({ source: 'launch', rule: 'launch-wins' });
  expect(await explain(KEY, '--agent', 'claude')).toMatchObject({ set: false, rule: 'withheld' });
  expect(await explain('NOPE')).toMatchObject({ set: false, rule: 'missing' });
  for (const args of [['explain', 'K=hush'], ['--agent', 'nobody'], ['refesh']]) {
    const { status, stderr } = await user.box.berth(['env', ...args]);
    expect([status, stderr]).toEqual([2, expect.not.stringContaining('hush')]);
  }
  expect([(await user.box.json(['env', 'refresh'])).status, user.starts]).toEqual(['asked', 2]);
  user.rc('exit');
  expect((await user.box.berth(['env', 'refresh'])).status).toBe(1);
});

test('the library gives each caller its own copy, named parts, notices and a refresh', async (context) => {
  const user = new User(context);
  user.rc(`export K=1 ${KEY}=dummy`);
  user.box.config('[env]\nrequired = ["NEEDED"]');
  const result = await withLibrary(
    user,
    `(await berth.getEnvironment()).env.K = 'changed';
    const names = ['K', 'NOPE', '${KEY}'];
    return {
      whole: (await berth.getEnvironment()).env.K,
      named: await berth.getEnvironment({ names, agent: 'claude' }),
      before: (await berth.explainEnvironment()).status,
      after: (await berth.refreshEnvironment()).status,
      wrong: await berth.getEnvironment({ names: 'K' }).catch((error) => error.code),
    };`,
  );
  const named = { env: { K: '1' }, notices: [expect.stringMatching(/^NEEDED is required/)] };
  expect(result).toEqual({ whole: '1', named, before: 'cached', after: 'asked', wrong: 'usage' });
  expect(user.starts).toBe(2);
});

test('the library gives a session no more than it was given, and fails open', async (context) => {
  const user = new User(context);
  user.rc('export K=1 J=1');
  const get = "return berth.getEnvironment({ names: ['K', 'J', 'MINE'] })";
  expect((await withLibrary(user, get, ['berth', 'run', '--without', 'K'])).env).toEqual({ J: '1' });
  const broken = { BERTH_HOME: join(user.box.write('file', ''), 'berth'), MINE: '1' };
  expect(await withLibrary(user, get, [], broken)).toEqual({
    env: { MINE: '1' },
    notices: [expect.stringContaining('login environment is missing')],
  });
});
