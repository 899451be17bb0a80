import { readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { alive, type Box, dispose, until } from '../../support/box.js';
import {
  allGone,
  awaitFiles,
  killAll,
  living,
  MARKS,
  scenarioBox,
  sleeper,
  startSession,
} from '../../support/scenario.js';
import { holdOffReplacement } from '../../view/scene.js';
import { addressOf, call, clientOf, peer } from './scene.js';

const keptIn = async (box: Box) => (await box.json(['ps'])).kept;

/** Whatever a test leaves on record is ended with it. */
function keepingBox(marks: string): Box {
  const box = scenarioBox(marks);
  onTestFinished(async () => {
    for (const { pids } of await keptIn(box)) pids.forEach(dispose);
  });
  return box;
}

function writeProject(box: Box): void {
  peer(box, 'vite');
  box.write('package.json', '{"scripts": {"dev": "echo starting; vite vite tcp"}}');
  box.write('node_modules/.bin/vite', `#!/usr/bin/env node\n${box.read('vite.cjs')}`, 0o755);
  box.env.npm_config_update_notifier = 'false';
}

describe.each(MARKS)('with %s marks', (marks) => {
  test('`berth keep` frees a process with its present and future children, a command, and a nested agent', async () => {
    const box = scenarioBox(marks);
    box.write('server.sh', `${sleeper('child')} & echo $$ >server; ${awaitFiles('go')}; ${sleeper('later')} & wait`);
    box.write('nested.sh', `${sleeper('nestedleft')} & echo $$ >nested; exec sleep 300`);
    box.write(
      'call.sh',
      `sh server.sh & ${sleeper('left')} & berth run --no-env sh nested.sh &
      ${awaitFiles('server', 'child', 'nested', 'nestedleft')}
      berth keep $(cat server) $(cat nested); echo go >go; berth keep -- ${sleeper('command')}`,
    );
    const session = await startSession(box, '"$BERTH_SHELL" call.sh >/dev/null 2>&1');
    const kept = ['server', 'child', 'later', 'command', 'nested', 'nestedleft'];
    await living(box, kept);
    expect((await box.berth(['keep', String(session.pid)])).stderr).toContain('is the agent of session');
    await session.end();
    expect(await living(box, [...kept, 'left'])).toEqual(kept);
    process.kill(await box.pid('nested'), 'SIGKILL');
    await allGone(box, ['nestedleft']);
    await killAll(box, kept);
  });

  test('`npm run dev` stays in sight, has its output outlive the task file, and is stopped with its server', async () => {
    const box = keepingBox(marks);
    writeProject(box);
    const session = await startSession(box, `${call('berth keep -- npm run dev; :')} >task.output 2>&1`);
    expect(box.read('task.output')).toContain('`berth stop dev`');
    rmSync(box.path('task.output'));
    const [{ port }, vite] = [await addressOf(box, 'vite'), await box.pid('vite')];
    await session.end();

    const [entry, ...others] = await keptIn(box);
    expect([entry, others]).toMatchObject([{ name: 'dev', workspace: box.cwd, ports: [port], state: 'kept' }, []]);
    expect((await box.berth(['ps'])).stdout).toMatch(new RegExp(`^dev +${entry.pid} kept .* ${port} +work: npm`, 'm'));
    expect((await box.berth(['ps', '--port', String(port)])).stdout).toContain('`berth stop dev`');
    expect((await box.berth(['__complete', 'bash', 'logs', ''])).stdout).toMatch(/^dev\b/m);

    expect((await box.berth(['stop', 'dev'])).status).toBe(0);
    expect([entry.pid, vite].map(alive)).toEqual([false, false]);
    expect(await keptIn(box)).toEqual([]);
    expect(await box.json(['logs', 'dev'])).toContain('starting');
  });

  test('a command that fails at once is a failure with its last lines, and frees its name', async () => {
    const box = keepingBox(marks);
    writeProject(box);
    const failed = await box.berth(['keep', '--name', 'web', '--', 'npm', 'run', 'no-such-script']);
    expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/Missing script[\s\S]*exited with 1/) });
    expect(await box.json(['keep', '--name', 'web', '--json', '--', 'sh', '-c', 'sleep 300'])).toMatchObject({
      name: 'web',
      started: true,
    });
  });

  test('racing callers of one name get one process, whose orphans go with it after a crash of the supervisor', async () => {
    const box = keepingBox(marks);
    box.write('daemon.sh', `echo $$ >>runs; (setsid ${sleeper('orphan')} &); exec sleep 300`);
    const ask = () => box.berth(['keep', '--name', 'db', '--json', '--', 'sh', 'daemon.sh']);
    const answers = (await Promise.all([ask(), ask(), ask()])).map(({ stdout }) => JSON.parse(stdout));
    const pid = await box.pid('runs');
    expect(answers.map((answer) => answer.pid)).toEqual([pid, pid, pid]);
    expect(answers.filter(({ started }) => started)).toHaveLength(1);

    const orphan = await box.pid('orphan');
    const supervisor = (await box.json(['daemon', 'status'])).pid;
    process.kill(supervisor, 'SIGKILL');
    await until(() => !alive(supervisor));
    const { stopped } = await box.json(['stop', 'db']);
    expect(stopped.map((one) => one.pid).sort()).toEqual([pid, orphan].sort());
    expect([pid, orphan].map(alive)).toEqual([false, false]);
  });

  test('--until ends it after a time, or with the last session of its workspace', async () => {
    const box = keepingBox(marks);
    const first = await startSession(box, `berth keep --until workspace -- ${sleeper('shared')}`, { name: 'first' });
    const second = await startSession(box, `berth keep --until 2s -- ${sleeper('timed')}`, { name: 'second' });
    await first.end();
    await allGone(box, ['timed']);
    expect(await living(box, ['shared'])).toEqual(['shared']);
    await second.end();
    await allGone(box, ['shared']);
  });

  test('a call and a port can be kept and stopped, and a bare word that runs already starts nothing', async () => {
    const box = keepingBox(marks);
    box.write('../bin/mydb', '#!/bin/sh\necho $$ >>mydb; sleep 300', 0o755);
    box.write('servers.sh', `${peer(box, 'web')} & ${peer(box, 'api')} & ${peer(box, 'left')} &`);
    const script = `${call('mydb >/dev/null 2>&1 &')}; "$BERTH_SHELL" servers.sh; ${awaitFiles('mydb', 'web', 'api', 'left')}`;
    const session = await startSession(box, script);
    const [db, web, api, left] = await Promise.all(['mydb', 'web', 'api', 'left'].map((name) => box.pid(name)));
    const portOf = async (name: string) => `:${(await addressOf(box, name)).port}`;

    expect(await box.berth(['keep', 'mydb'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`\`berth keep ${db}\``),
    });
    const { calls } = (await box.json(['ps'])).sessions[0];
    const { id } = calls.find(({ processes }) => processes.some(({ pid }) => pid === db));
    expect(await box.json(['keep', id])).toMatchObject({ pid: db, session: session.id, name: 'mydb' });
    expect(await box.json(['keep', await portOf('web'), '--name', 'site'])).toMatchObject({ pid: web, name: 'site' });
    expect((await box.berth(['stop', await portOf('api')])).status).toBe(0);
    expect([api, left].map(alive)).toEqual([false, true]);

    const { stderr } = await session.end();
    expect(stderr).toContain(`berth: stopped left.cjs (${await portOf('left')})`);
    expect([db, web, left].map(alive)).toEqual([true, true, false]);
    await box.json(['stop', id]);
    await box.json(['stop', await portOf('web')]);
    expect([db, web].map(alive)).toEqual([false, false]);
    expect(box.read('mydb')).toBe(`${db}\n`);
  });

  test('the closing line says what lingers, and `berth keep NAME` takes that off its caps for good', async () => {
    const box = keepingBox(marks);
    const script = `${call(`${peer(box, 'db')} &`)}; (trap '' TERM; exec ${sleeper('deaf')}) & ${awaitFiles('db', 'deaf')}`;
    const session = await startSession(box, script);
    await clientOf(box, 'db');
    expect((await session.end()).stderr.replace(/:\d+/, ':PORT')).toBe(
      'berth: stopped 1 leftover process (sleep); 1 needed KILL (sleep); db.cjs (:PORT) stays while it is in use, and for 10m after. See `berth ps`.\n',
    );
    expect(await keptIn(box)).toMatchObject([{ state: 'lingering', memoryCap: expect.any(Number) }]);
    await box.json(['keep', 'db.cjs']);
    expect(await keptIn(box)).toMatchObject([{ state: 'kept', memoryCap: null, until: null }]);
  });
});

test("a name is found in the caller's workspace first, and elsewhere only if it is the only one", async () => {
  const box = keepingBox('native');
  const [one, two] = ['one', 'two'].map((name) => dirname(box.write(`../${name}/file`, '')));
  const pids = [];
  for (const cwd of [one, two]) {
    pids.push(
      (await box.json(['keep', '--name', 'web', '--json', '--', 'sh', '-c', 'pwd; exec sleep 300'], { cwd })).pid,
    );
  }
  for (const verb of ['stop', 'keep', 'logs']) {
    expect(await box.berth([verb, 'web'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/could mean|several/),
    });
  }
  expect(await box.json(['logs', 'web'], { cwd: two })).toEqual([two]);
  await box.json(['stop', 'web'], { cwd: two });
  expect(pids.map(alive)).toEqual([true, false]);
  await box.json(['stop', 'web']);
  expect(alive(pids[0])).toBe(false);
});

test("`berth stop` refuses a stranger's port, and a spared daemon while an agent runs under it", async () => {
  const box = scenarioBox('native', '[cleanup]\nspare = ["manager"]\n');
  box.start(['sh', '-c', `exec ${peer(box, 'stranger')}`]);
  const refusal = await box.berth(['stop', `:${(await addressOf(box, 'stranger')).port}`]);
  expect(refusal).toMatchObject({ status: 1, stderr: expect.stringContaining("not Berth's") });

  const job = `env -u BERTH_SESSION berth run --no-env ${sleeper('inner')}`;
  box.write('../bin/manager', `#!/bin/sh\necho $$ >manager; ${awaitFiles('go')}; ${job}; sleep 300`, 0o755);
  await (await startSession(box, `setsid manager >/dev/null 2>&1 & ${awaitFiles('manager')}`)).end();
  box.write('go', 'go');
  const inner = await box.pid('inner');
  await until(async () => (await box.json(['ps'])).sessions[0].pid === inner);
  expect(await keptIn(box)).toMatchObject([{ name: 'manager', state: 'spared', reason: 'listed in the config' }]);
  expect((await box.berth(['stop', 'manager'])).stderr).toContain('runs under manager');
  expect(await living(box, ['stranger', 'manager', 'inner'])).toHaveLength(3);
  await box.json(['stop', String(inner)]);
  await box.json(['stop', 'manager']);
  expect(await living(box, ['stranger', 'manager'])).toEqual(['stranger']);
});

test('output is bounded and can be followed, and a redirect of its own is honoured', async () => {
  const box = keepingBox('native');
  box.write('flood.sh', `yes | head -c 5000000; ${awaitFiles('go')}; echo; echo later; exec sleep 300`);
  const { output } = await box.json(['keep', '--name', 'flood', '--json', '--', 'sh', 'flood.sh']);
  const sizes = () =>
    readdirSync(dirname(output)).flatMap((name) =>
      name.includes('.log') ? statSync(join(dirname(output), name)).size : [],
    );
  await until(() => sizes().length === 2 && Math.max(...sizes()) <= 2 ** 20);
  const follower = box.start(['berth', 'logs', '-f', '-n', '1', 'flood']);
  await until(() => follower.output.stdout);
  box.write('go', 'go');
  await until(() => follower.output.stdout.endsWith('later\n'));

  await startSession(box, call('berth keep -- echo mine >own.log 2>&1; :'));
  expect(box.read('own.log')).toContain('mine\n');
});

test('the command starts with the supervisor frozen, and the user is told what is missing', async () => {
  const box = scenarioBox('native');
  await box.json(['ps']);
  await holdOffReplacement(box);
  const supervisor = (await box.json(['daemon', 'status'])).pid;
  process.kill(supervisor, 'SIGSTOP');
  const { status, stdout, stderr } = await box.berth(['keep', '--json', '--', 'sh', '-c', 'echo up; exec sleep 300']);
  process.kill(supervisor, 'SIGCONT');
  const { pid, name, managed } = JSON.parse(stdout);
  onTestFinished(() => dispose(pid));
  expect([status, managed, alive(pid), stderr]).toEqual([0, false, true, expect.stringContaining('no bound')]);
  expect(await box.json(['logs', name])).toEqual(['up']);
  expect(await keptIn(box)).toEqual([]);
});

test.each([['--name', '4you', '--', 'true'], ['--until', 'soon', '--', 'true'], ['--name', 'web', '1', '2'], [':0']])(
  '`berth keep %s` is misuse',
  async (...words) => {
    expect((await scenarioBox('native').berth(['keep', ...words])).status).toBe(2);
  },
);

test('a session with no launcher has its closing line shown at the next start in its workspace, once', async () => {
  const box = scenarioBox('native');
  const script = `berth hook gemini; ${sleeper('left')} & ${awaitFiles('left')}; berth ps`;
  const agent = `require('child_process').execSync(${JSON.stringify(script)}, { stdio: 'inherit' })`;
  const plain = await box.run(['node', box.write('gemini.cjs', agent)]);
  expect(plain.stdout).toContain('1 session');
  await until(async () => (await box.json(['ps'])).sessions.length === 0);
  const start = async (cwd = box.cwd) => (await box.berth(['run', '--no-env', 'true'], { cwd })).stderr;
  expect(await start(box.home)).toBe('');
  expect(await start()).toMatch(/^berth: a session here ended \S+ ago: stopped 1 leftover process \(sleep\)/);
  expect(await start()).toBe('');
});
