import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createConnection } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { identify, processes } from '../../src/system/processes.js';
import { alive, Box, need, PACKAGE, until, which } from '../support/box.js';
import { allGone, killAll, living, sleeper, startSession } from '../support/scenario.js';

const status = (box: Box, options = {}) => box.json(['daemon', 'status'], options);

test('racing clients get one supervisor, and `daemon status` starts none', async () => {
  const box = new Box();
  expect(await status(box)).toMatchObject({ running: false, pid: null });
  const script = 'berth daemon status --json';
  const runs = await Promise.all(Array.from({ length: 8 }, () => box.berth(['run', '--no-env', 'sh', '-c', script])));
  expect(runs.map(({ stderr }) => stderr).join('')).toBe('');
  expect(new Set(runs.map(({ stdout }) => JSON.parse(stdout).pid)).size).toBe(1);
});

test('a supervisor that a session started outlives it, and exits when idle', async () => {
  const box = new Box();
  const session = await startSession(box, 'berth daemon stop 2>/dev/null; berth ps >/dev/null');
  const { pid } = await status(box);
  expect((await session.end()).stderr).toBe('');
  expect((await status(box)).pid).toBe(pid);
  box.config('[supervisor]\nidle = "100ms"');
  await until(() => !alive(pid));
});

test('the state is private, has one address, and its socket is short under any root', async () => {
  const box = new Box();
  const BERTH_HOME = box.path(`${'long '.repeat(30)}/berth`);
  mkdirSync(BERTH_HOME, { recursive: true, mode: 0o755 });
  expect((await box.berth(['run', 'true'], { env: { BERTH_HOME } })).stderr).toBe('');
  const env = {
    BERTH_HOME: `${BERTH_HOME}/../berth/`,
    HOME: box.cwd,
    TMPDIR: box.cwd,
    XDG_STATE_HOME: box.cwd,
    XDG_RUNTIME_DIR: box.cwd,
  };
  const { running, state, socket } = await status(box, { env, cwd: '/' });
  expect(running).toBe(true);
  expect(socket.length).toBeLessThan(104);
  for (const directory of [BERTH_HOME, state, `${socket}/..`.replace(/\/[^/]+\/\.\.$/, '')])
    expect(statSync(directory).mode & 0o777).toBe(0o700);
  await box.berth(['daemon', 'stop'], { env });
});

test('after kill -9 of the supervisor the agent keeps working, and the next start finishes the clean-up', async () => {
  const box = new Box();
  box.write('call.sh', `${sleeper('during')} &`);
  const run = box.start([
    'berth',
    'run',
    'sh',
    '-c',
    `${sleeper('before')} & echo $$ >agent; until [ -e go ]; do sleep 0.02; done; "$BERTH_SHELL" call.sh`,
  ]);
  const agent = await box.pid('agent');
  await until(async () => (await box.json(['ps'])).sessions[0].pid === agent);
  const { pid } = await status(box);
  // The launcher would start the next supervisor itself. Without its twin, a stop reaches only the launcher.
  process.kill(Number((await box.run(['pgrep', '-P', String(run.pid), 'berth-helper'])).stdout), 'SIGKILL');
  run.kill('SIGSTOP');
  process.kill(pid, 'SIGKILL');
  box.write('go', '');
  await until(() => !alive(agent));
  expect(await living(box, ['before', 'during'])).toEqual(['before', 'during']);
  await box.berth(['ps']);
  await allGone(box, ['before', 'during']);
});

test('a live session replaces a supervisor that was killed', async () => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('left')} &`);
  const { pid } = await status(box);
  process.kill(pid, 'SIGKILL');
  await until(async () => (await status(box)).sessions === 1);
  expect((await session.end()).stderr).toContain('stopped 1 leftover process');
});

test('with the supervisor frozen or its directory unwritable, the agent runs and is told once', async () => {
  const box = new Box();
  const script = ['run', 'sh', '-c', '"$BERTH_SHELL" -c "echo ran"'];
  const unsupervised = {
    status: 0,
    stdout: 'ran\n',
    stderr: expect.stringMatching(/^berth: running without [^\n]*\n$/),
  };
  await box.berth(['ps']);
  const { pid } = await status(box);
  process.kill(pid, 'SIGSTOP');
  expect(await box.berth(script)).toMatchObject(unsupervised);
  await box.berth(['daemon', 'stop']);
  expect(alive(pid)).toBe(false);

  chmodSync(box.home, 0o500);
  expect(await box.berth(script, { env: { BERTH_HOME: `${box.home}/berth` } })).toMatchObject(unsupervised);
});

test('a deleted state directory is written again', async () => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('left')} &`);
  const { pid, state } = await status(box);
  await until(() => rmSync(box.berthHome, { recursive: true, force: true }) ?? true);
  await until(async () => (await status(box)).pid === pid && readdirSync(`${state}/sessions`).includes(session.id));
  await until(() => readdirSync(`${box.berthHome}/helper`).length === 1);
  await session.end();
  expect(await living(box, ['left'])).toEqual([]);
});

test('a process that is kept while its record is away stays when the record comes back', async () => {
  const box = new Box();
  // With an older session on record, the next supervisor reads the marks of processes as old as the later one's.
  box.start(['berth', 'run', '--no-env', 'sleep', '600']);
  await until(async () => (await box.json(['ps'])).sessions.length === 1);
  const session = await startSession(box, `${sleeper('left')} & ${sleeper('wanted')} &`);
  const [wanted] = await Promise.all([box.pid('wanted'), box.pid('left')]);
  const { state, socket } = await status(box);
  await box.berth(['daemon', 'stop']);
  const folder = `${state}/sessions/${session.id}`;
  const record = JSON.parse(box.read(`${folder}/session.json`));
  rmSync(folder, { recursive: true });
  await box.berth(['ps']);
  await session.end();
  // A process in its first second is read again at every look.
  await until(() => Date.now() - processes.startedAt(identify(wanted).start) > 2500);
  expect((await box.berth(['keep', String(wanted)])).status).toBe(0);

  const request = {
    v: 1,
    id: 1,
    op: 'session.inherit',
    pid: process.pid,
    params: { records: [record] },
    leaving: true,
  };
  createConnection(socket).write(`${JSON.stringify(request)}\n`);
  await allGone(box, ['left']);
  await until(async () => (await box.json(['ps'])).sessions.every(({ id }) => id !== session.id));
  expect(await living(box, ['wanted'])).toEqual(['wanted']);
  await killAll(box, ['wanted']);
});

test.each([
  ['corrupt', (text) => text.slice(0, 40), 'is corrupt'],
  ['newer', (text) => text.replace('"version":1', '"version":99'), 'newer Berth'],
  ['missing', () => undefined, 'not on record'],
])('a %s record condemns nothing, and is reported', async (kind, damage, report) => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('left')} &`);
  const { state } = await status(box);
  await box.berth(['daemon', 'stop']);
  const file = `${state}/sessions/${session.id}/session.json`;
  const damaged = damage(readFileSync(file, 'utf8'));
  if (damaged) box.write(file, damaged);
  else rmSync(file);
  await session.end();
  await until(async () => (await box.berth(['log'])).stdout.includes(report));
  expect(await living(box, ['left'])).toEqual(['left']);
  if (kind === 'corrupt')
    expect(box.read(`${state}/set-aside/${readdirSync(`${state}/set-aside`)[0]}/session.json`)).toBe(damaged);
  await killAll(box, ['left']);
});

test('a record whose pids now belong to others causes no signal', async () => {
  const box = new Box();
  const session = await startSession(box);
  const { state } = await status(box);
  const file = `${state}/sessions/${session.id}/session.json`;
  const record = await until(() => JSON.parse(box.read(file).replace(/.*"starting".*/, '')));
  await session.end();
  await box.berth(['daemon', 'stop']);
  const bystander = box.start(['sleep', '300']);
  const reused = { pid: bystander.pid, start: record.agent.start - 1 };
  box.write(file, JSON.stringify({ ...record, state: 'stopping', agent: reused, known: [{ ...reused, call: 0 }] }));
  await until(async () => (await box.json(['ps'])).sessions.length === 0);
  expect([alive(bystander.pid), readdirSync(`${state}/sessions`)]).toEqual([true, []]);
});

test('malformed and oversized messages do not hurt it', async () => {
  const box = new Box();
  await box.berth(['ps']);
  const { pid, socket } = await status(box);
  const client = createConnection(socket).on('error', () => {});
  const replies = createInterface({ input: client })
    .on('error', () => {})
    [Symbol.asyncIterator]();
  const request = (fields) => JSON.stringify({ v: 1, id: 1, pid: 1, params: {}, ...fields });
  for (const [line, code] of [
    ['\0\xff{', 'invalid'],
    ['null', 'invalid'],
    ['['.repeat(100_000), 'invalid'],
    [request({ op: 'session.open', params: 7 }), 'invalid'],
    [request({ op: 'constructor' }), 'unsupported'],
    [request({ op: 'session.list', v: 2 }), 'unsupported'],
  ]) {
    client.write(`${line}\n`);
    expect(JSON.parse((await replies.next()).value).error.code).toBe(code);
  }
  client.write(Buffer.alloc(9 * 2 ** 20, 'x'));
  await until(() => client.destroyed);
  expect(await status(box)).toMatchObject({ pid, responding: true });
});

test('a client that says it is leaving is served, and gets no answer', async () => {
  const box = new Box();
  await box.berth(['ps']);
  const { pid, socket } = await status(box);
  async function answerTo(op: string, leaving: boolean) {
    const client = createConnection(socket);
    client.write(`${JSON.stringify({ v: 1, id: 1, pid: 1, op, params: {}, leaving })}\n`);
    const { value } = await createInterface({ input: client })[Symbol.asyncIterator]().next();
    client.destroy();
    return value;
  }
  expect(JSON.parse(await answerTo('daemon.status', false)).result).toMatchObject({ pid });
  expect(await answerTo('daemon.status', true)).toBeUndefined();
  await answerTo('daemon.stop', true);
  await until(() => !alive(pid));
});

test('the library lists, keeps and stops, from a module and from CommonJS', async () => {
  const box = new Box();
  const session = await startSession(box, `${sleeper('kept')} &`);
  const kept = await box.pid('kept');
  const script = `const berth = await import('${PACKAGE}/dist/index.js');
    const { sessions } = await require('${PACKAGE}/dist/index.cjs').list();
    await berth.keep(${kept});
    console.log((await berth.stop(sessions[0].id)).id, await berth.stop('nothing').catch((e) => e instanceof berth.BerthError && e.code));`;
  expect((await box.run(['node', '-e', `(async () => { ${script} })()`])).stdout).toBe(`${session.id} not-found\n`);
  expect(await living(box, ['agent', 'kept'])).toEqual(['kept']);
  await killAll(box, ['kept']);
});

test('a command in a sandbox that reaches the socket cannot have its own shell run outside', async (context) => {
  const box = new Box();
  const sandbox = ['bwrap', '--dev-bind', '/', '/'];
  need(context, which('bwrap') && (await box.run([...sandbox, 'true'])).status === 0, 'bubblewrap');
  await box.berth(['ps']);
  const env = { SHELL: box.write('bash', `#!/bin/sh\n: >${box.path('escaped')}\nexec /bin/bash "$@"`, 0o755) };
  for (const command of [['env'], ['run', 'true']]) {
    expect((await box.run([...sandbox, 'berth', ...command], { env })).stderr).toContain('from inside a sandbox');
  }
  expect(existsSync(box.path('escaped'))).toBe(false);
  await box.berth(['env'], { env });
  expect(existsSync(box.path('escaped'))).toBe(true);
});

test("a launcher's child is taken for the agent only once the launcher has hung up without naming one", async () => {
  const box = new Box();
  await box.berth(['ps']);
  const { socket } = await status(box);
  const params = {
    kind: 'generic',
    cwd: '/',
    workspace: '/',
    env: {},
    argv: ['x'],
    flags: {},
    noEnv: true,
    without: [],
    realm: processes.realm(),
  };
  const launcher = box.start([
    'node',
    '-e',
    `const socket = net.connect(process.argv[1]);
    socket.write(JSON.stringify({ v: 1, id: 1, op: 'session.open', pid: process.pid, params: JSON.parse(process.argv[2]) }) + '\\n');
    socket.once('data', () => child_process.exec(process.argv[3]));
    process.stdin.on('data', () => socket.destroy());`,
    socket,
    JSON.stringify(params),
    `exec ${sleeper('child')}`,
  ]);
  const child = await box.pid('child');
  expect((await box.json(['ps'])).sessions).toMatchObject([{ state: 'starting', pid: launcher.pid }]);
  launcher.stdin.write('give up\n');
  await until(async () => (await box.json(['ps'])).sessions[0].pid === child);
  await killAll(box, ['child']);
});
