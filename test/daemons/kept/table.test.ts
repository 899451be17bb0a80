// Each row of the table in docs/cleanup.md, with real processes: it stays, and once the reason has gone, it goes.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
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
import { call, clientOf, entryNamed, minutesLeft, peer, request, steppableClock } from './scene.js';

const BRIEF = '[cleanup]\nlinger = "2s"\nfinish = "2s"\n';
const QUIET = '>/dev/null 2>&1';
const logOf = async (box: Box) => (await box.berth(['log'])).stdout;
const steps = (box: Box, name: string) => box.read(`${name}.steps`).length;

/** Writes a step five times a second for as long as there is no file NAME.rest. It then sleeps. */
function job(box: Box, name: string): string {
  const loop = `until [ -e ${name}.rest ]; do echo >>${name}.steps; sleep 0.2; done`;
  box.write(`${name}.sh`, `echo $$ >${name}; ${loop}; exec sleep 300`);
  return `sh ${name}.sh ${QUIET}`;
}

/** A session that has made one call, which returns once these files have content. */
function sessionAfter(box: Box, script: string, names: string[], options = {}) {
  box.write('call.sh', `${script}\n${awaitFiles(...names)}`);
  onTestFinished(() => killAll(box, names));
  return startSession(box, `"$BERTH_SHELL" call.sh ${QUIET}`, options);
}

describe.each(MARKS)('with %s marks', (marks) => {
  test('a detached script whose short commands do all its writing stays until they end', async () => {
    const box = scenarioBox(marks, BRIEF);
    box.write('job.sh', 'echo $$ >job; until [ -e rest ]; do date >>job.steps; sleep 0.2; done; exec sleep 300');
    await (await sessionAfter(box, `setsid sh job.sh ${QUIET} &`, ['job'])).end();
    const lines = () => box.read('job.steps').split('\n').length;
    const then = lines();
    // That is twice as long as an idle one may stay.
    await until(() => lines() > then + 20);
    box.write('rest', '');
    await allGone(box, ['job']);
  });

  test('detached jobs run for as long as they work, and a plain one and a spinner get their time', async () => {
    // The time to finish must outlast the 3 s for which a session's end can watch the idle one.
    const box = scenarioBox(marks, '[cleanup]\nlinger = "2s"\nfinish = "5s"\n');
    box.write(
      'node.cjs',
      `const fs = require('fs'); fs.writeFileSync('node', '' + process.pid);
      setInterval(() => fs.existsSync('node.rest') || fs.appendFileSync('node.steps', '.'), 200);`,
    );
    box.write('idle.cjs', `require('fs').writeFileSync('idle', '' + process.pid); setInterval(() => {}, 100);`);
    const detached = ['setsid', 'nohup', 'node'];
    const session = await sessionAfter(
      box,
      `setsid ${job(box, 'setsid')} & nohup ${job(box, 'nohup')} & nohup node node.cjs ${QUIET} & ${job(box, 'plain')} &
       while :; do :; done & echo $! >spinner; setsid node idle.cjs & setsid ${sleeper('asleep')} &`,
      [...detached, 'plain', 'spinner', 'idle', 'asleep'],
    );
    const { stderr } = await session.end();
    expect(stderr).toContain('setsid.sh runs to its end, or until it has been idle for 2s');
    expect(await logOf(box)).toMatch(/plain\.sh.* has 5s to finish/);
    expect(await living(box, ['idle', 'asleep'])).toEqual([]);

    await allGone(box, ['plain', 'spinner']);
    const then = steps(box, 'setsid');
    await until(() => steps(box, 'setsid') > then + 12);
    expect(await living(box, detached)).toEqual(detached);
    for (const name of detached) box.write(`${name}.rest`, '');
    await allGone(box, detached);
    await until(async () => /stopped nohup\.sh .*it was idle for 2s/.test(await logOf(box)));
  });

  test('a restarted server has the standing of the one that it replaced', async () => {
    const box = scenarioBox(marks, BRIEF);
    // Each server of a name listens at the same address.
    const serve = (name: string) => peer(box, name, box.path(`${name}.sock`));
    box.start(['sh', '-c', serve('users')]);
    await box.berth(['keep', '--name', 'db', '--until', '1h', '--', 'sh', '-c', `exec ${serve('kept')}`]);
    const before = await Promise.all([box.pid('users'), box.pid('kept')]);
    const restart = (name: string) => `kill $(cat ${name}); rm ${name} ${name}.sock; ${serve(name)} &`;
    const script = `${restart('users')} ${restart('kept')} ${serve('own')} & ${awaitFiles('own')}; ${restart('own')}`;
    // A script, unlike an agent, can make its first call before Berth has found who holds each address.
    const wait = awaitFiles('$BERTH_STATE/sessions/$BERTH_SESSION/listeners.json');
    const session = await sessionAfter(box, `${wait}\n${script}`, ['users', 'kept', 'own']);
    expect(before.filter(alive)).toEqual([]);
    const { pid: supervisor } = await box.json(['daemon', 'status']);
    process.kill(supervisor, 'SIGKILL');
    await until(async () => !alive(supervisor) && (await box.json(['ps'])).sessions.length === 1);
    expect((await session.end()).stderr).toContain('users.cjs stays, since it took the place of a server');
    // macOS keeps no trace of a request to a Unix socket, so there the session's own server lingers first.
    if (marks === 'macOS') await allGone(box, ['own']);
    expect(await living(box, ['users', 'kept', 'own'])).toEqual(['users', 'kept']);
    expect(await entryNamed(box, 'users.cjs')).toMatchObject({ state: 'spared', until: null });
    expect(minutesLeft(await entryNamed(box, 'db'))).toBe(60);
    await box.berth(['stop', 'db']);
    await box.berth(['stop', 'users.cjs']);
    await allGone(box, ['users', 'kept']);
  });
});

test('a call that is still running goes at once though it works, unless it serves somebody outside', async () => {
  const box = scenarioBox('native', BRIEF);
  const running = [`setsid ${job(box, 'work')}; :`, peer(box, 'unused'), peer(box, 'used'), peer(box, 'polled')];
  const names = ['work', 'unused', 'used', 'polled'];
  onTestFinished(() => killAll(box, names));
  const session = await startSession(
    box,
    `${running.map((line) => `(${call(line)}; :)`).join(' & ')} & ${awaitFiles(...names)}`,
  );
  await request(box, 'unused');
  const client = await clientOf(box, 'used');
  await request(box, 'polled');
  const polling = setInterval(() => request(box, 'polled').catch(() => {}), 200);
  onTestFinished(() => clearInterval(polling));
  await session.end();
  expect(await living(box, names)).toEqual(['used', 'polled']);
  client.hangUp();
  await allGone(box, ['used']);
});

test('a TCP server stays while any work tree of its repository has a session, and one on a Unix socket does not', async () => {
  const box = scenarioBox('native');
  const git = 'git -c user.name=a -c user.email=a@b';
  await box.run(['sh', '-c', `git init -q && ${git} commit -q --allow-empty -m a && git worktree add -q ../other`]);
  const other = box.start(['berth', 'run', '--no-env', 'sh', '-c', 'echo $$ >agent; exec cat'], {
    cwd: box.path('../other'),
  });
  await box.pid('../other/agent');
  box.config('[cleanup]\nlinger = "5s"\n');
  const session = await sessionAfter(box, `${peer(box, 'tcp')} & ${peer(box, 'unix', 'u.sock')} &`, ['tcp', 'unix']);
  expect((await session.end()).stderr).toMatch(/tcp\.cjs \(:\d+\) stays while its repository has a session/);
  expect(await living(box, ['tcp', 'unix'])).toEqual(['tcp']);
  other.stdin.end();
  await allGone(box, ['tcp']);
});

test("a job that listens only after its session's end stays for the other work trees too", async () => {
  const box = scenarioBox('native');
  const git = 'git -c user.name=a -c user.email=a@b';
  await box.run(['sh', '-c', `git init -q && ${git} commit -q --allow-empty -m a && git worktree add -q ../other`]);
  box.start(['berth', 'run', '--no-env', 'sh', '-c', 'echo $$ >agent; exec cat'], { cwd: box.path('../other') });
  await box.pid('../other/agent');
  box.config('[cleanup]\nlinger = "10s"\n');
  const build = 'until [ -e built ]; do echo >>steps; sleep 0.2; done';
  box.write('dev.sh', `echo $$ >dev; ${build}; exec ${peer(box, 'server')}`);
  await (await sessionAfter(box, `setsid sh dev.sh ${QUIET} &`, ['dev'])).end();
  box.write('built', '');
  await until(async () => (await entryNamed(box, 'dev.sh')).reason === 'stays while its repository has a session');
});

test('a restarted server takes over the name and the end that the kept one had last', async () => {
  const box = scenarioBox('native');
  const serve = peer(box, 'kept', box.path('kept.sock'));
  await box.berth(['keep', '--name', 'db', '--until', '1h', '--', 'sh', '-c', `exec ${serve}`]);
  await box.pid('kept');
  onTestFinished(() => killAll(box, ['kept']));
  const session = await startSession(box);
  const { state } = await box.json(['daemon', 'status']);
  const hasNoted = (text: string) => box.read(`${state}/sessions/${session.id}/listeners.json`).includes(text);
  await until(() => hasNoted('"db"'));
  // The words of its reason stay the same.
  const first = await entryNamed(box, 'db');
  await box.berth(['keep', 'db', '--until', '1h']);
  const { until: end } = await entryNamed(box, 'db');
  expect(end).not.toBe(first.until);
  await until(() => hasNoted(String(Date.parse(end))));
  session.send(`kill $(cat kept); rm kept kept.sock; ${call(`${serve} & ${awaitFiles('kept')}`)}; echo $$ >restarted`);
  await box.pid('restarted');
  await until(async () => (await entryNamed(box, 'db')).state === 'ended');
  await session.end();
  expect(await entryNamed(box, 'db')).toMatchObject({ pid: await box.pid('kept'), until: end });
});

test.for(['tcp', 'db.sock'])('short requests on %s are use, and one after the end earns a day', async (address) => {
  // The later request must come within this period, of which the session's end can take 3 s.
  const box = scenarioBox('native', '[cleanup]\nlinger = "6s"\n');
  const names = ['before', 'after', 'never'];
  const script = names.map((name) => `${peer(box, name, address === 'tcp' ? address : `${name}.sock`)} &`).join(' ');
  const session = await sessionAfter(box, script, names);
  await Promise.all([request(box, 'before'), request(box, 'after')]);
  await session.end();
  await request(box, 'after');
  expect(await living(box, names)).toEqual(['before', 'after']);
  await allGone(box, ['before']);
  expect(minutesLeft(await entryNamed(box, 'after.cjs'))).toBe(24 * 60);

  // The day passes while no supervisor runs. Only on a Unix socket can the last request's trace be wiped out too.
  if (address === 'tcp') return;
  await box.berth(['daemon', 'stop']);
  const [record] = readdirSync(box.berthHome, { recursive: true }).filter((name) => /records\/\d+\.json$/.test(name));
  const file = join(box.berthHome, record);
  box.write(
    file,
    box.read(file).replace(/("(?:endedAt|usedAt|until)":)(\d+)/g, (_, key, time) => key + (time - 86_400_000)),
  );
  await box.run(['touch', 'after.sock']);
  await box.berth(['ps']);
  await allGone(box, ['after']);
});

test('a daemon that only keeps house goes once unused, whatever other session lives', async () => {
  const box = scenarioBox('native', BRIEF);
  const idle = await startSession(box, '', { name: 'idle' });
  const command = peer(box, 'daemon', 'private.sock');
  box.write(
    'daemon.cjs',
    `${box.read('daemon.cjs')}\nsetInterval(() => fs.appendFileSync('journal', 'checkpoint\\n'), 100);`,
  );
  const session = await sessionAfter(box, `setsid ${command} &`, ['daemon']);
  expect((await session.end()).stderr).toContain('daemon.cjs stays while it is in use, and for 2s after');
  await allGone(box, ['daemon']);
  await idle.end();
});

test('a detached job that waits, in a pause or for an answer, is at work', async () => {
  const box = scenarioBox('native', '[cleanup]\nlinger = "20s"\n');
  box.start(['sh', '-c', peer(box, 'database')]);
  box.write('pausing.sh', 'echo $$ >pausing; sleep 4; echo done >result');
  box.write(
    'client.cjs',
    `const fs = require('fs'); require('net').connect(JSON.parse(fs.readFileSync('database.address')), () => fs.writeFileSync('client', '' + process.pid))`,
  );
  await box.pid('database');
  const session = await sessionAfter(box, 'nohup sh pausing.sh & setsid node client.cjs &', ['pausing', 'client']);
  await session.end();
  expect(await entryNamed(box, 'client.cjs')).toMatchObject({ state: 'lingering' });
  await until(() => box.read('result'));
  await killAll(box, ['database']);
});

test("a git hook's work gets its time though it only sleeps, and no more", async () => {
  const box = scenarioBox('native', '[cleanup]\nfinish = "3s"\n');
  await box.run(['git', 'init', '-q']);
  box.write(
    '.git/hooks/post-commit',
    `#!/bin/sh\n(sleep 1.5; echo $$ >pushed) ${QUIET} &\n${sleeper('stuck')} &`,
    0o755,
  );
  const session = await sessionAfter(box, 'git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a', [
    'stuck',
  ]);
  expect((await session.end()).stderr).toContain('has 3s to finish');
  await box.pid('pushed');
  await allGone(box, ['stuck']);
});

test("the agent's own nohup and git do not pass for a leftover's", async () => {
  const box = scenarioBox('native');
  box.write('call.sh', `${job(box, 'plain')} & ${sleeper('idle')} & ${awaitFiles('plain', 'idle')}`);
  onTestFinished(() => killAll(box, ['plain']));
  const run = ['nohup', 'berth', 'run', '--no-env', 'sh', '-c', '"$BERTH_SHELL" call.sh'];
  const { stderr } = await box.run(run, { env: { GIT_EXEC_PATH: '/usr/lib/git-core' } });
  expect(stderr).toContain('plain.sh has 5m to finish');
  expect(await living(box, ['idle'])).toEqual([]);
});

test('`berth run --no-linger` leaves nothing', async () => {
  const box = scenarioBox('native');
  const script = `setsid ${job(box, 'work')} & setsid ${peer(box, 'server')} &`;
  const strict = await sessionAfter(box, script, ['work', 'server'], { flags: ['--no-linger'] });
  await clientOf(box, 'server');
  await strict.end();
  expect(await living(box, ['work', 'server'])).toEqual([]);
});

test("a step of the wall clock takes no time from a hook's worker, before or after its session's end", async () => {
  const box = scenarioBox('native');
  const step = steppableClock(box);
  const first = await startSession(box, '', { name: 'first' });
  step(10);
  const script = `CLAUDE_PID=$$ CLAUDE_PROJECT_DIR=$PWD ${sleeper('worker')} & ${awaitFiles('worker')}`;
  const { stderr } = await box.berth([
    'run',
    '--no-env',
    '--agent',
    'claude',
    box.write('claude', `#!/bin/sh\n${script}`, 0o755),
  ]);
  const worker = await box.pid('worker');
  onTestFinished(() => dispose(worker));
  expect(stderr).toContain('sleep has 5m to finish');
  step(20);
  await until(async () => minutesLeft(await entryNamed(box, 'sleep')) === 25);
  expect(alive(worker)).toBe(true);
  await first.end();
});

test('a server that hides its descriptors stays for its client, and goes once unused', async () => {
  const box = scenarioBox('native', BRIEF);
  // Every setgid or setcap program hides them too.
  box.write(
    'hidden.py',
    `import ctypes, json, os, socket
ctypes.CDLL(None).prctl(4, 0)
server = socket.create_server(('127.0.0.1', 0))
with open('hidden.address', 'w') as file: json.dump({'host': '127.0.0.1', 'port': server.getsockname()[1]}, file)
with open('hidden', 'w') as file: file.write(str(os.getpid()))
client = server.accept()[0]
while data := client.recv(100): client.send(data)
client.close()
server.accept()`,
  );
  const session = await sessionAfter(box, 'python3 hidden.py &', ['hidden']);
  const client = await clientOf(box, 'hidden');
  expect((await session.end()).stderr).toContain('stays while it is in use');
  expect(await client.echo('again')).toBe('again');
  client.hangUp();
  await allGone(box, ['hidden']);
});

test('a job under nohup that begins by waiting runs to its end, and a bare `sleep` goes', async () => {
  const box = scenarioBox('native');
  const waits = `const fs = require('fs'); fs.writeFileSync('timer', '' + process.pid);
    fs.watch('.', () => fs.existsSync('go') && process.exit(fs.writeFileSync('timer.done', 'done')));`;
  box.write('timer.cjs', waits);
  const pauses = (name: string) => `sh -c 'sleep 6; echo done >${name}.done'`;
  const script = `nohup node timer.cjs & nohup ${pauses('nohup')} & setsid ${pauses('setsid')} & nohup ${sleeper('bare')} &`;
  const session = await sessionAfter(box, script, ['timer', 'bare']);
  await session.end();
  expect(await living(box, ['timer', 'bare'])).toEqual(['timer']);
  box.write('go', '');
  for (const name of ['timer', 'nohup', 'setsid']) await until(() => box.read(`${name}.done`));
});

test("a program on the user's display stays, and one on a display of the session's own goes with that", async () => {
  const box = scenarioBox('native', BRIEF);
  box.start(['sh', '-c', peer(box, 'desktop', box.path('wayland-0'))]);
  const app = (name: string, display: string) => {
    const address = `JSON.parse(fs.readFileSync('${display}.address'))`;
    const connect = `require('net').connect(${address}, () => fs.writeFileSync('${name}', '' + process.pid))`;
    box.write(`${name}.cjs`, `const fs = require('fs'); ${connect}`);
    return `${awaitFiles(display)}; node ${name}.cjs &`;
  };
  const script = `${peer(box, 'own', box.path('wayland-1'))} & ${app('editor', 'desktop')} ${app('tested', 'own')}`;
  const session = await sessionAfter(box, script, ['editor', 'tested', 'own']);
  expect((await session.end()).stderr).toContain('editor.cjs stays while it is connected to the desktop');
  await allGone(box, ['tested', 'own']);
  expect(await living(box, ['editor'])).toEqual(['editor']);
  await killAll(box, ['desktop']);
});
