import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plantInSupervisor } from '../../supervisor/planted.js';
import { alive, Box, LAB, need, PACKAGE, until, which } from '../../support/box.js';
import { LOADS } from '../../support/limits.js';
import { awaitFiles } from '../../support/scenario.js';
import { entryNamed } from './scene.js';

const POSTGRES = '/usr/lib/postgresql/15/bin';
const VITE = join(LAB, 'npm-tools/node_modules/.bin/vite');
const SERVER = `const { BERTH_PORT, TOKEN } = process.env;
const answer = JSON.stringify([process.pid, process.cwd(), TOKEN, process.argv[2]]);
setTimeout(() => require('http').createServer((_, reply) => reply.end(answer)).listen(BERTH_PORT, '127.0.0.1'), 700);`;

const keep = (box: Box, words: string[], options = {}) => box.berth(['keep', '--json', ...words], options);
const portOf = async (box: Box, cwd = box.cwd) => Number((await box.berth(['port'], { cwd })).stdout);
const get = async (port: number) =>
  (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).text();

test('vite and postgres are kept until ready, restarted, and taken down after their work tree has gone', async (context) => {
  need(context, existsSync(POSTGRES) && existsSync(VITE), 'postgres and vite (run .ci/install)');
  const box = new Box();
  box.env.PATH += `:${POSTGRES}`;
  const git = 'git -c user.name=a -c user.email=a@b';
  await box.run([
    'sh',
    '-c',
    `git init -q && ${git} commit -q --allow-empty -m a && git worktree add -q trees/feature`,
  ]);
  await box.run(['initdb', '-N', '-A', 'trust', box.path('../pg')]);
  const here = { cwd: box.path('trees/feature') };
  box.write('trees/feature/index.html', '<p>feature</p>');
  const port = await portOf(box, here.cwd);
  const vite = `exec ${VITE} --host 127.0.0.1 --port $BERTH_PORT`;
  const postgres = ['postgres', '-D', box.path('../pg'), '-p', `${port + 1}`, '-k', box.home];
  const query = async () =>
    (await box.run(['psql', '-h127.0.0.1', `-p${port + 1}`, '-Atc', 'select 42', 'postgres'])).stdout;
  const { pid: main } = JSON.parse((await keep(box, ['--name', 'web', '--', 'sleep', '300'])).stdout);
  await keep(box, ['--name', 'web', '--ready', `:${port}`, '--', 'sh', '-c', vite], here);
  expect(await get(port)).toContain('<p>feature</p>');
  await keep(box, ['--name', 'db', '--ready', `:${port + 1}`, '--', ...postgres], here);
  await until(async () => (await query()) === '42\n');

  const pids = async () => (await box.json(['ps', 'feature'])).kept.flatMap((entry) => entry.pids);
  const before = await pids();
  for (const name of ['web', 'db'])
    expect(await box.json(['restart', name], here)).toMatchObject({ name, started: true });
  expect(await get(port)).toContain('<p>feature</p>');
  await until(async () => (await query()) === '42\n');
  expect(before.filter(alive)).toEqual([]);

  box.start(['berth', 'run', '--no-env', 'sh', '-c', `echo $$ >${box.path('agent')}; exec cat`], here);
  const running = [await box.pid('agent'), ...(await pids())];
  await box.run(['git', 'worktree', 'remove', '--force', 'trees/feature']);
  expect((await box.berth(['ps'])).stdout).toContain(
    'has been removed. Stop what runs for it with `berth down feature`',
  );
  expect((await box.berth(['restart', 'db'])).stderr).toContain('was left as it is');
  expect((await box.berth(['down', 'feature'])).status).toBe(0);
  expect(running.filter(alive)).toEqual([]);
  const left = await box.json(['ps']);
  expect([left.sessions, left.alerts, left.removedWorkspaces, left.kept.map(({ pid }) => pid)]).toEqual([
    [],
    [],
    undefined,
    [main],
  ]);
  await box.berth(['down']);
  expect(alive(main)).toBe(false);
});

test('a restart has the same arguments, directory and variables, even after a crash, and they reach no disk', async () => {
  const box = new Box();
  box.write('app/server.cjs', SERVER);
  await box.run(['git', 'init', '-q']);
  const port = await portOf(box);
  const words = ['--ready', `:${port}`, '--', 'node', 'server.cjs', '--password=hunter2'];
  const { pid, name } = JSON.parse(
    (await keep(box, words, { cwd: box.path('app'), env: { TOKEN: 'hunter3' } })).stdout,
  );
  const same = [box.path('app'), 'hunter3', '--password=hunter2'];
  expect(JSON.parse(await get(port))).toEqual([pid, ...same]);
  process.kill(pid, 'SIGKILL');
  await until(async () => (await entryNamed(box, name))?.state === 'ended');
  const next = await box.json(['restart', name], { env: { TOKEN: 'other' } });
  expect(JSON.parse(await get(port))).toEqual([next.pid, ...same]);
  expect(await box.json(['ps'])).toMatchObject({ kept: [{ name, state: 'kept' }], alerts: [] });
  const files = readdirSync(box.berthHome, { recursive: true }).map((one) => join(box.berthHome, one));
  const isFile = (file: string) => statSync(file, { throwIfNoEntry: false })?.isFile();
  expect(files.filter((file) => isFile(file) && readFileSync(file, 'latin1').includes('hunter'))).toEqual([]);

  await box.berth(['daemon', 'stop']);
  expect(await box.berth(['restart', name])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is not known'),
  });
  expect(alive(next.pid)).toBe(true);
  await box.berth(['down']);
});

test('--ready fails with the last lines if the command ends or is late, and refuses a port in use', async () => {
  const box = new Box();
  box.write('server.cjs', SERVER);
  const ready = ['--ready', `:${await portOf(box)}`];
  const failure = (pattern: RegExp) => ({ status: 1, stderr: expect.stringMatching(pattern) });
  const run = (script: string, ...flags: string[]) => keep(box, [...ready, ...flags, '--', 'sh', '-c', script]);
  expect(await run('echo no config; sleep 1; exit 3')).toMatchObject(
    failure(/\| no config\n.*exited with 3 before port/),
  );
  expect(await run('echo bye')).toMatchObject(failure(/\| bye\n.*ended before port/));
  expect((await box.json(['ps'])).kept).toEqual([]);
  expect(await run('echo slow; sleep 300', '--ready-timeout', '1s')).toMatchObject(
    failure(/\| slow\n.*in 1s, and is still running/),
  );
  // A command that makes a daemon and ends well has not failed.
  expect((await run('setsid node server.cjs &', '--name', 'daemon')).status).toBe(0);
  expect(JSON.parse((await run('exit 9', '--name', 'daemon')).stdout).started).toBe(false);
  expect(await run('touch ran')).toMatchObject(failure(/in use already/));
  expect(existsSync(box.path('ran'))).toBe(false);
  await box.berth(['down']);
  expect((await box.json(['ps'])).kept).toEqual([]);
});

test('a restart moves no command into or out of a sandbox', async (context) => {
  need(context, which('bwrap'), 'bubblewrap');
  const box = new Box();
  const inside = (...words: string[]) => box.run(['bwrap', '--dev-bind', '/', '/', 'berth', ...words]);
  await keep(box, ['--name', 'free', '--', 'sleep', '300']);
  await inside('keep', '--name', 'boxed', '--', 'sleep', '300');
  const before = (await box.json(['ps'])).kept.map(({ pid }) => pid);
  expect((await inside('restart', 'free')).stderr).toContain('would move free into the sandbox');
  expect((await box.berth(['restart', 'boxed'])).stderr).toContain('would move boxed out of the sandbox');
  expect(before.filter(alive)).toHaveLength(2);
  await box.berth(['down']);
});

test("the library keeps a command, and `berth stop` takes a removed workspace's name", async () => {
  const box = new Box();
  box.write('../gone/server.cjs', SERVER);
  const cwd = box.path('../gone');
  const port = await portOf(box, cwd);
  const script = `const { keep } = await import(${JSON.stringify(join(PACKAGE, 'dist/index.js'))});
    const kept = await keep(['node', 'server.cjs'], { name: 'api', cwd: ${JSON.stringify(cwd)}, ready: ${port}, until: 60000 });
    const error = await keep(['sh', '-c', 'echo why; exit 4']).catch((error) => error);
    console.log(JSON.stringify([kept, error.code, error.message]));`;
  const [kept, code, message] = JSON.parse((await box.run(['node', '--input-type=module', '-e', script])).stdout);
  expect([kept.name, kept.workspace, JSON.parse(await get(port))[0]]).toEqual(['api', cwd, kept.pid]);
  expect([code, message]).toEqual(['failed', expect.stringMatching(/why\n.*exited with 4/)]);
  expect((await box.berth(['stop', 'gone'])).status).toBe(1);
  await box.run(['rm', '-r', cwd]);
  expect((await box.berth(['stop', 'gone'])).status).toBe(0);
  expect(alive(kept.pid)).toBe(false);
});

test('`berth down` in a session stops the services first, and then that session', async () => {
  const box = new Box();
  const { pid } = JSON.parse((await keep(box, ['--', 'sleep', '300'])).stdout);
  const run = box.start(['berth', 'run', '--no-env', 'sh', '-c', `${awaitFiles('go')}; berth down; sleep 300`]);
  box.write('go', 'x');
  await run.done;
  expect(alive(pid)).toBe(false);
});

test('a kept command that fills the disk is stopped, and stays listed with the reason', async () => {
  const box = new Box();
  box.config('[limits]\ndisk_floor = "100%"\n');
  const { pid } = JSON.parse((await keep(box, ['--name', 'quiet', '--', 'sleep', '300'])).stdout);
  await keep(box, [
    '--name',
    'noisy',
    '--',
    'sh',
    '-c',
    `${awaitFiles('go')}; ${LOADS}/scribbler log large 300; sleep 300`,
  ]);
  box.write('go', 'x');
  await until(async () => (await entryNamed(box, 'noisy'))?.state === 'ended');
  expect((await box.json(['ps'])).alerts).toContainEqual(
    expect.objectContaining({ kind: 'ended', message: expect.stringMatching(/^noisy was stopped, since .*writing/) }),
  );
  expect(alive(pid)).toBe(true);
  await box.berth(['down']);
});

/** Takes 256 MiB, and keeps the file `meminfo` as a machine of 2 GiB would that had no more than that to give. */
const HOG = `const fs = require('fs');
const held = [];
function report(flag) {
  const available = String(1024 * (264 - 8 * held.length)).padStart(8);
  fs.writeFileSync('meminfo', 'MemTotal: 2097152 kB\\nMemAvailable: ' + available + ' kB\\n', { flag });
}
if (process.argv[2] === 'idle') report('w');
else setInterval(() => {
  if (!fs.existsSync('go') || held.length === 32) return;
  held.push(Buffer.alloc(8 << 20, 1));
  report('r+');
}, 50);`;

test('a kept command that runs the machine out of memory is stopped, and stays listed with the reason', async () => {
  const box = new Box();
  await box.run(['node', box.write('hog.cjs', HOG), 'idle']);
  plantInSupervisor(
    box,
    `const fs = require('fs');
    for (const name of ['openSync', 'readFileSync']) {
      const real = fs[name];
      fs[name] = (path, ...rest) => real(path === '/proc/meminfo' ? ${JSON.stringify(box.path('meminfo'))} : path, ...rest);
    }`,
  );
  // Only the box's own `berth` starts the supervisor that reads that file.
  await box.run(['berth', 'ps']);
  const { pid } = JSON.parse((await keep(box, ['--name', 'quiet', '--', 'sleep', '300'])).stdout);
  await keep(box, ['--name', 'hog', '--', 'node', 'hog.cjs']);
  box.write('go', 'x');
  await until(async () => (await entryNamed(box, 'hog'))?.state === 'ended');
  expect((await entryNamed(box, 'hog')).reason).toMatch(/^was stopped, since .*memory/);
  expect(alive(pid)).toBe(true);
  await box.berth(['down']);
});

test('a restart logs only the streams that the first start logged', async () => {
  const box = new Box();
  box.write('talk.sh', 'echo hunter2; echo warning >&2; echo $$ >talked; exec sleep 300');
  await box.run(['sh', '-c', 'berth keep --name talk -- sh talk.sh >/dev/null']);
  const first = await box.pid('talked');
  expect((await box.berth(['restart', 'talk'])).stderr).toContain('is now dropped');
  await until(async () => (await box.pid('talked')) !== first);
  expect(await box.json(['logs', 'talk'])).toEqual(['warning', 'warning']);
  await box.berth(['down']);
});
