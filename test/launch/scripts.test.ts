import { expect, test } from 'vitest';
import { alive, Box, PACKAGE, until } from '../support/box.js';
import { awaitFiles, living, sleeper, startSession } from '../support/scenario.js';

const HOG = ['node', '-e', 'held = Buffer.alloc(400 << 20, 1); setTimeout(() => {}, 20000)'];

/** Runs the body with the library's `run`, and gives what it returns. */
async function withLibrary(box: Box, body: string) {
  const script = `const { run } = require(${JSON.stringify(PACKAGE)} + '/dist/index.cjs');
    (async () => { ${body} })().then((result) => console.log(JSON.stringify(result)));`;
  const { stdout, stderr } = await box.run(['node', '-e', script]);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test("a command that is no agent counts toward its tree's limit", async () => {
  const box = new Box();
  const { signal, stderr } = await box.berth(['run', '--no-env', '--tree-memory', '200M', ...HOG]);
  expect([signal, stderr]).toEqual(['SIGTERM', expect.stringMatching(/stopped the command .*limit of 200 MiB/)]);
  expect((await box.json(['log'])).map(({ event }) => event)).not.toContain('agent-killed');
});

test('--timeout stops the whole tree with status 124, and --report has the entry', async () => {
  const box = new Box();
  const script = `trap '' TERM; nohup ${sleeper('job')} & berth run --no-env ${sleeper('nested')} & ${awaitFiles('job', 'nested')}; sleep 300`;
  const flags = ['--no-env', '--timeout', '5s', '--report', 'entry.json', '--name', 'nightly'];
  const { status, stderr } = await box.berth(['run', ...flags, 'sh', '-c', script]);
  expect([status, stderr]).toEqual([124, expect.stringContaining('time limit of 5s')]);
  expect(await living(box, ['job', 'nested'])).toEqual([]);
  const entry = JSON.parse(box.read('entry.json'));
  expect(entry).toMatchObject({ name: 'nightly', status: 124, signal: null });
  expect(entry.actions[0].message).toContain('time limit of 5s');
  expect((await box.json(['report', 'nightly'])).sessions).toEqual([entry]);
  expect((await box.berth(['run', '--no-env', '--timeout', '1h', 'sh', '-c', 'exit 3'])).status).toBe(3);
});

test.each([
  [['--timeout', 'soon'], 2],
  [['--timeout', '0'], 2],
  [['--timeout', '30d'], 2],
  [['--name', 'a b'], 2],
  [['--report', 'missing/entry.json'], 1],
])('%j starts nothing', async (flags, status) => {
  expect(await new Box().berth(['run', ...flags, 'echo', 'ran'])).toMatchObject({ status, stdout: '' });
});

test('a program that the launcher asks for its help is not taken for the agent', async () => {
  const box = new Box();
  box.write('../bin/codex', `#!/bin/sh\n[ "$1" != --help ] || exec sleep 2\nsleep 1; $BERTH_SHELL -c true`, 0o755);
  await box.berth(['run', '--no-env', '--report', 'entry.json', 'codex', 'exec', 'task']);
  expect(JSON.parse(box.read('entry.json'))).toMatchObject({ agent: 'codex', status: 0, calls: 1 });
});

test('a session answers to its name', async () => {
  const box = new Box();
  const [one, two] = await Promise.all(
    ['one', 'two'].map((name) => startSession(box, '', { name, flags: ['--name', name] })),
  );
  expect((await box.berth(['ps'])).stdout).toContain('work (two): ');
  expect(await box.json(['stop', 'two'])).toMatchObject({ id: two.id });
  expect([one.pid, two.pid].map(alive)).toEqual([true, false]);
  await one.end();
});

test("run() gives the session's id and streams at once, and resolves to its entry", async () => {
  const box = new Box();
  box.write('sub/file', '');
  const { id, output, entry } = await withLibrary(
    box,
    `const script = 'read word; echo $word $WHO $BERTH_SESSION \${PWD##*/} $BERTH_RUN_ID; $BERTH_SHELL -c true; head -c 40000000 /dev/zero >&2; exit 7';
    const session = run(['sh', '-c', script], { noEnv: true, cwd: 'sub', env: { WHO: 'ada' }, stdin: 'pipe' });
    session.stdin.end('hello\\n');
    const entry = await session;
    return { id: session.id, entry, output: (await session.stdout.toArray()).join('') };`,
  );
  expect(output).toBe(`hello ada ${id} sub\n`);
  expect(entry).toMatchObject({ id, status: 7, calls: 1 });
  expect((await box.json(['report'])).sessions).toEqual([entry]);
});

test('an abort stops the session, however early it comes, and bad input is refused', async () => {
  const box = new Box();
  const [early, late, missing, ...codes] = await withLibrary(
    box,
    `const [first, second] = [new AbortController(), new AbortController()];
    const early = run(['sleep', '300'], { noEnv: true, signal: first.signal });
    first.abort();
    const script = ${JSON.stringify(`nohup ${sleeper('job')} & ${awaitFiles('job')}; echo; wait`)};
    const late = run(['sh', '-c', script], { noEnv: true, signal: second.signal });
    late.stdout.once('data', () => second.abort());
    const codeOf = async (start) => { try { await start(); } catch (error) { return error.code; } };
    return Promise.all([early, late, run(['no-such-program'], { noEnv: true }),
      codeOf(() => run(['true'], { treeMemory: 'lots' })), codeOf(() => run('true')), codeOf(() => run(['true'], { cwd: 'gone' }))]);`,
  );
  expect([early.signal, late.signal, missing.status, codes]).toEqual([
    'SIGTERM',
    'SIGTERM',
    127,
    ['usage', 'usage', 'spawn'],
  ]);
  expect(await living(box, ['job'])).toEqual([]);
});

test.for(['feature/login', '../..', 'myapp01'])('BERTH_SESSION=%s from another tool does no harm', async (value) => {
  const box = new Box();
  Object.assign(box.env, { BERTH_SESSION: value, BERTH_PORT: '4100' });
  const bystander = box.start(['sleep', '300']);
  const script = `echo $BERTH_PORT >port; $BERTH_SHELL -c "BERTH_SESSION='${value}' \\$BERTH_SHELL -c 'sleep 300 & echo \\$! >job'"`;
  const session = await startSession(box, script);
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: session.id, parent: null }]);
  expect(box.read('port')).toBe('4100\n');
  expect(await box.json(['limit'])).toMatchObject({ id: session.id });
  expect((await box.berth(['config'])).status).toBe(0);

  await box.run(['sh', '-c', `berth keep --name web -- sh -c 'echo up; exec sleep 300' >own.log`]);
  await until(() => box.read('own.log') === 'up\n');
  await session.end();
  expect([await box.pid('job'), bystander.pid].map(alive)).toEqual([false, true]);
  expect((await box.berth(['stop', 'web'])).status).toBe(0);
  expect((await box.json(['log'])).filter(({ event }) => event === 'problem')).toEqual([]);
});
