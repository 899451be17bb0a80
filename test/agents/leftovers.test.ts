// Real programs whose work must outlive a real agent.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { entryNamed, minutesLeft, peer } from '../daemons/kept/scene.js';
import { alive, type Box, LAB, need, until } from '../support/box.js';
import { allGone, awaitFiles, killAll, living, scenarioBox, startSession } from '../support/scenario.js';
import { sandboxCodex } from './subjects.js';
import { Trial } from './trial.js';

const POSTGRES = '/usr/lib/postgresql/15/bin';
const PORTLESS = join(LAB, 'npm-tools/node_modules/portless/dist/cli.js');
const GIT = 'git -c user.name=a -c user.email=a@b';

const sh = (box: Box, line: string, cwd = box.cwd) => box.run(['sh', '-ec', line], { cwd });
const sessionAfter = (box: Box, line: string) =>
  startSession(box, `"$BERTH_SHELL" ${box.write('../call.sh', line)} >../call.out 2>&1 </dev/null`);

test("a migration and a git hook's push finish after Claude Code has gone", async (context) => {
  const trial = await Trial.open(context, 'run', 'claude');
  const { box, agents } = trial;
  box.write('migrate.sh', 'for step in $(seq 100); do echo "$step" >>steps; sleep 0.08; done');
  await sh(box, 'git init -q -b main; git init -q --bare ../remote; git remote add origin ../remote');
  box.write('.git/hooks/post-commit', '#!/bin/sh\n(sleep 4; git push -q origin main) >/dev/null 2>&1 &\n', 0o755);
  agents.steps(['setsid nohup bash migrate.sh >/dev/null 2>&1 & disown', `${GIT} commit -q --allow-empty -m pushed`]);
  const closing = await trial.play('claude');
  expect(closing).toContain('migrate.sh runs to its end');
  await until(async () => (await sh(box, 'git -C ../remote log --format=%s main')).stdout === 'pushed\n');
  await until(() => box.read('steps').endsWith('\n100\n'));
  await until(async () => (await box.json(['ps'])).kept.length === 0);
  expect(await trial.log('stopped')).toEqual([]);
});

async function postgresIn(context, box: Box, port: number) {
  need(context, existsSync(POSTGRES), 'postgres');
  box.env.PATH += `:${POSTGRES}`;
  Object.assign(box.env, { PGDATA: join(box.home, 'pg'), PGPORT: String(port), PGDATABASE: 'postgres' });
  // Its housekeeping runs every second, and not every minute.
  const settings = `unix_socket_directories = '${box.home}'\nfsync = off\nautovacuum_naptime = 1\n`;
  await sh(box, 'initdb -N -A trust');
  box.write('../home/pg/postgresql.auto.conf', settings);
  onTestFinished(() => sh(box, 'pg_ctl stop -m immediate').then(() => {}));
  return {
    control: (verb: string) => `pg_ctl ${verb} -w -l ~/pg.log >/dev/null`,
    pid: () => Number.parseInt(box.read('../home/pg/postmaster.pid'), 10),
    query: (host: string) => `psql -h ${host} -Atc 'select 42'`,
  };
}

test.for([
  ["the user's", '', 'spared', 5441],
  ['a kept', 'berth keep --name db -- ', 'kept', 5442],
])(
  '%s postgres stays after the agent has restarted it, and the next model hears of it',
  async ([, prefix, state, port], context) => {
    const trial = await Trial.open(context, 'run', 'claude');
    const { box, agents } = trial;
    const postgres = await postgresIn(context, box, port);
    await sh(box, prefix + postgres.control('start'));
    await until(async () => (await sh(box, postgres.query('127.0.0.1'))).status === 0);
    const before = postgres.pid();
    agents.steps([postgres.control('restart')]);
    expect(await trial.play('claude')).toContain('took the place of');
    expect(postgres.pid()).not.toBe(before);
    expect((await box.json(['ps'])).kept).toMatchObject([{ pid: postgres.pid(), state, until: null, ports: [port] }]);
    expect((await sh(box, postgres.query('127.0.0.1'))).stdout).toBe('42\n');

    agents.steps([]);
    await trial.play('claude');
    const heard = JSON.stringify(agents.requests.findLast(({ body }) => body.tools?.length > 0).body);
    expect(heard).toMatch(new RegExp(`Running here from earlier, to reuse: \\\\"(postgres|db)\\\\" \\(:${port}\\)`));
  },
);

test("a session's postgres stays for another work tree, and then goes in spite of its housekeeping", async (context) => {
  const box = scenarioBox('native', '[cleanup]\nlinger = "3s"\n');
  const postgres = await postgresIn(context, box, 5443);
  await sh(box, `git init -q; ${GIT} commit -q --allow-empty -m a; git worktree add -q ../other`);
  const first = await sessionAfter(box, postgres.control('start'));
  const script = `${postgres.query('127.0.0.1')} >answer; exec cat`;
  const second = box.start(['berth', 'run', '--no-env', 'sh', '-c', script], { cwd: box.path('../other') });
  await until(() => box.read('../other/answer') === '42\n');
  const pid = postgres.pid();
  expect((await first.end()).stderr).toContain('postgres (:5443) stays while its repository has a session');
  second.stdin.end();
  await until(() => !alive(pid));
  expect((await box.berth(['log'])).stdout).toContain('nobody needed it for 3s');
});

test("a query on postgres's Unix socket after the session's end earns it a day", async (context) => {
  const box = scenarioBox('native', '[cleanup]\nlinger = "10s"\n');
  const postgres = await postgresIn(context, box, 5444);
  await (await sessionAfter(box, postgres.control('start'))).end();
  expect((await sh(box, postgres.query(box.home))).stdout).toBe('42\n');
  expect(await until(async () => minutesLeft(await entryNamed(box, 'postgres')) === 24 * 60)).toBe(true);
});

test("the user's app stays reachable through a portless proxy that the agent started", async (context) => {
  need(context, existsSync(PORTLESS), 'portless (run .ci/install)');
  const box = scenarioBox('native');
  Object.assign(box.env, { PORTLESS_PORT: '1355', PORTLESS_HTTPS: '0', PORTLESS_SYNC_HOSTS: '0' });
  const portless = [join(LAB, 'node-24/bin/node'), PORTLESS];
  const session = await sessionAfter(box, `${portless.join(' ')} first true`);
  onTestFinished(() => box.run([...portless, 'proxy', 'stop']).then(() => {}));
  box.write(
    'app.cjs',
    `require('http').createServer((_, answer) => answer.end('mine')).listen(process.env.PORT, '127.0.0.1');
    require('fs').writeFileSync('app', '' + process.pid);`,
  );
  box.start([...portless, 'mine', 'node', 'app.cjs']);
  await box.pid('app');
  onTestFinished(() => killAll(box, ['app']));
  expect((await session.end()).stderr).toMatch(/\(:1355\) stays while it is in use/);
  const fetchApp = `require('http').get({ host: '127.0.0.1', port: 1355, headers: { host: 'mine.localhost' } }, (answer) => answer.pipe(process.stdout))`;
  await until(async () => (await box.run(['node', '-e', fetchApp])).stdout === 'mine');
});

test("the daemons that Codex's runs leave on private sockets show their end and go, beside an idle session", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const { box, agents } = trial;
  box.config('[cleanup]\nlinger = "4s"\n');
  const idle = await startSession(box);
  const names = ['one', 'two', 'three'];
  for (const name of names) {
    agents.steps([`setsid ${peer(box, name, `${name}.sock`)} & ${awaitFiles(name)}`]);
    expect(await trial.play('codex')).toContain(`${name}.cjs stays while it is in use, and for 4s after`);
    expect(await living(box, [name])).toEqual([name]);
  }
  await allGone(box, names);
  await idle.end();
});

test.for([
  ['codex', true],
  ['codex', false],
  ['claude', true],
])("`berth keep` in %s's sandbox tells the model what to do (under Berth: %s)", async ([name, isLaunched], context) => {
  const trial = await Trial.open(context, isLaunched ? 'run' : 'direct', name);
  const { box, agents } = trial;
  if (name === 'codex') sandboxCodex(box);
  else
    box.write(join(box.home, '.claude/settings.json'), '{ "sandbox": { "enabled": true, "failIfUnavailable": true } }');
  agents.steps([`${box.path('../bin/berth')} keep -- touch ran; echo "status $?"`]);
  await trial.play(name);
  expect(agents.results()[0]).toMatch(/nothing was started or kept.*Tell the user.*status 1/s);
  expect(existsSync(box.path('ran'))).toBe(false);
});
