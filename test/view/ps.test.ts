import { mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { alive, Box, until } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { listed, served, writeServer } from './scene.js';

test('lists a tree with its nested session, calls, processes and ports', async (context) => {
  const box = new Box();
  writeServer(box);
  const root = await startSession(
    box,
    `node serve.js helper &
    $BERTH_SHELL -c 'node serve.js web' &
    $BERTH_SHELL -c 'until [ -e go ]; do sleep 0.05; done; exit 3' &
    berth run --no-env -- sh -c 'echo $$ >inner; exec sleep 300' &`,
    { flags: ['--call-memory', '300M', '--tree-memory', '2G'] },
  );
  const [web, helper, inner] = [await served(box, 'web'), await served(box, 'helper'), await box.pid('inner')];
  await listed(box, ({ sessions }) => sessions[0].calls.filter(({ peakTasks }) => peakTasks).length === 2);
  box.write('go', '');
  const { trees, sessions } = await listed(
    box,
    ({ sessions }) => sessions[1].pid === inner && sessions[0].calls.some(({ state }) => state === 'finished'),
  );

  const ports = [web.port, helper.port].sort((a, b) => a - b);
  const memory = sessions[0].memory + sessions[1].memory;
  expect(trees).toMatchObject([{ id: root.id, sessions: [root.id, sessions[1].id], ports, memory }]);
  const call = sessions[0].calls.find(({ state }) => state === 'running');
  expect(call.ports).toEqual([web.port]);
  expect(call.processes.find(({ pid }) => pid === web.pid)).toMatchObject({ script: 'serve.js', ports: [web.port] });

  const { stdout } = await box.berth(['ps']);
  expect(stdout).toMatch(new RegExp(`^${root.id} +${root.pid} active .* 2\\.0G .* ${ports.join(',')} +work: `, 'm'));
  expect(stdout).toMatch(new RegExp(`^${call.id} +running .* 300M .* ${web.port} +├ \\$ node serve.js web$`, 'm'));
  expect(stdout).toMatch(/ exit 3 +[\d.]+m?s +[\d.]+m?s +\d+[KM]\/\d+ +├ \$ until /);
  expect(stdout).toMatch(new RegExp(`^${sessions[1].id} +${inner} .* └ work: `, 'm'));
  expect(stdout).not.toContain('\x1b');

  const terminal = new Terminal(context, box, ['sh', '-c', 'berth ps; read line'], { columns: 80 });
  const screen = await terminal.see('2 sessions');
  // At a glance: two sessions, the live call and the helper that listens, and neither processes nor finished calls.
  expect(screen.split('\n\n')[0].split('\n').slice(1)).toEqual([
    expect.stringMatching(`^${root.id} +work: .* (working|idle) `),
    expect.stringMatching(`^${call.id} +├ \\$ node serve.js web +running .* ${web.port} *$`),
    expect.stringMatching(`^ +├ serve.js .* ${helper.port} *$`),
    expect.stringMatching(`^${sessions[1].id} +└ work: `),
  ]);
  const inFull = new Terminal(context, box, ['sh', '-c', 'berth ps -a; read line']);
  expect(await inFull.see('2 sessions')).toMatch(new RegExp(` exit 3 [^]* ${helper.pid} .*node serve.js`));
  expect(screen.split('\n').filter((line) => line.length > 80)).toEqual([]);
  await root.end();
});

test('--port says whose a port is, in or out of a session', async () => {
  const box = new Box();
  writeServer(box);
  box.start(['node', 'serve.js', 'stranger', '::1']);
  const session = await startSession(box, `$BERTH_SHELL -c 'node serve.js web' &`);
  const [web, stranger] = [await served(box, 'web'), await served(box, 'stranger')];
  const ask = (port: number) => box.berth(['ps', '--port', String(port)]);

  const { owners } = await box.json(['ps', '--port', String(web.port)]);
  expect(owners).toMatchObject([{ pid: web.pid, session: session.id }]);
  expect((await ask(web.port)).stdout).toContain(`berth stop ${owners[0].call}`);
  expect((await ask(stranger.port)).stdout).toContain(`(pid ${stranger.pid}), which belongs to no session`);

  // A connection's own end has a port too, but nobody listens on it.
  const client = connect(web.port, '127.0.0.1').on('error', () => {});
  await until(() => !client.connecting);
  const free = await box.json(['ps', '--port', String(client.localPort)]);
  expect(free).toMatchObject({ listening: false, owners: [] });
  expect((await ask(client.localPort)).status).toBe(1);
  client.destroy();
  await session.end();
});

test.for([
  ['--port', '0'],
  ['--port', '65536'],
  ['--port', 'http'],
  ['--idle', 'soon'],
  ['--sort', 'size'],
])('refuses %s %s', async (args) => {
  const { status, stderr } = await new Box().berth(['ps', ...args]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(`^berth: .*${args[1]}`)]);
});

test('control characters in a command, a name or a path stay text', async () => {
  const box = new Box();
  const cwd = box.path('a\x1b]0;title\x07\nb');
  mkdirSync(cwd);
  const script = box.write('s\x1b[2J.sh', 'echo $$ >../agent; sleep 300');
  const run = box.start(['berth', 'run', '--no-env', 'sh', '-c', 'sh "$0"; : \x9b31m', script], { cwd });
  await box.pid('agent');
  const { stdout } = await box.berth(['ps']);
  expect(stdout).toContain('a\\x1b]0;title\\x07\\nb: ');
  expect(stdout).toContain('sh s\\x1b[2J.sh');
  expect(stdout).not.toMatch(/[^\n\P{Cc}]/u);
  run.kill();
  await run.done;
});

test('a resident agent is listed with its age and memory, and stopped only on request', async () => {
  const box = new Box();
  const hold = `node -e 'b = Buffer.alloc(64 << 20, 1); fs.writeFileSync("child", String(process.pid)); setTimeout(() => {}, 3e5)' &`;
  const resident = await startSession(box, hold, { name: 'resident' });
  const worker = await startSession(box, `$BERTH_SHELL -c 'echo $$ >call; exec sleep 300' &`, { name: 'worker' });
  const [child] = [await box.pid('child'), await box.pid('call')];

  const idle = ['--idle', '1s'];
  const { trees } = await listed(box, ({ trees }) => trees.length > 0, idle);
  expect(trees.map(({ id }) => id)).toEqual([resident.id]);
  expect(trees[0].memory).toBeGreaterThan(64 << 20);
  const { stdout } = await box.berth(['ps', ...idle]);
  expect(stdout).toMatch(new RegExp(`^${resident.id} .* IDLE \\S+ +[\\d.]+s .* \\d+M `, 'm'));
  expect(stdout).toMatch(/1 long idle, holding \d+ MiB\n.*berth stop ID/);

  await box.berth(['doctor', '--fix']);
  expect([resident.pid, child].map(alive)).toEqual([true, true]);
  await box.run(['sh', '-c', 'berth ps --idle 1s --quiet | xargs -n 1 berth stop']);
  expect([resident.pid, child, worker.pid].map(alive)).toEqual([false, false, true]);
  await worker.end();
});

test('an agent that outlives its terminal is reported and left running, and a detached tmux is not', async (context) => {
  const box = new Box();
  const agent = (name: string) => [
    'berth',
    'run',
    '--no-env',
    'sh',
    '-c',
    `trap '' HUP; echo $$ >${name}; exec sleep 300`,
  ];
  const closing = new Terminal(context, box, agent('closed'));
  new Terminal(context, box, agent('detached'));
  const [closed, detached] = [await box.pid('closed'), await box.pid('detached')];
  const headless = await startSession(box);
  const lost = ({ sessions }) => sessions.filter(({ terminalClosed }) => terminalClosed);
  expect(lost(await box.json(['ps']))).toEqual([]);

  closing.close();
  const [session, ...others] = lost(await listed(box, (listing) => lost(listing).length));
  expect([session.pid, others]).toEqual([closed, []]);
  expect((await box.berth(['ps'])).stdout).toMatch(new RegExp(`^${session.id} .* no terminal `, 'm'));

  const { ok, findings } = await box.json(['doctor', '--fix']);
  const ours = findings.filter(
    ({ check, pids }) => check === 'closed-terminal' && [closed, detached].includes(pids[0]),
  );
  expect(ours).toMatchObject([{ pids: [closed], remedy: expect.stringContaining(`berth stop ${session.id}`) }]);
  expect([ok, alive(closed), alive(detached)]).toEqual([false, true, true]);
  await box.berth(['stop', session.id]);
  expect(alive(closed)).toBe(false);
  process.kill(detached);
  await headless.end();
});
