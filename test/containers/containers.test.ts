import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { parse } from 'valibot';
import { expect, onTestFinished, test } from 'vitest';
import { addressOf } from '../../src/containers/address.js';
import { readNote } from '../../src/containers/note-folder.js';
import { ContainerRecordSchema } from '../../src/containers/record.js';
import { onMac } from '../mac/mac.js';
import { Box, until } from '../support/box.js';
import { installClients, MockEngine } from './engine.js';
import { listed, machineWithDocker, PATIENT, startAgent, untilListed } from './scene.js';

const STOP_ALL = `[containers]\nstop = "all"\n${PATIENT}linger = "1s"\n`;
const stateFiles = (box: Box) =>
  readdirSync(box.berthHome, { recursive: true })
    .filter((name) => /^\w+\/containers\/./.test(name))
    .map((name) => join(box.berthHome, name));

test('at the end an attached container stops, a detached one is listed, and the user’s is untouched', async () => {
  const { box, engine } = machineWithDocker();
  installClients(box, 'podman');
  const podman = new MockEngine(box, 'podman');
  box.start(['docker', 'run', '--name', 'users', 'tiny']);
  const agent = await startAgent(
    box,
    `docker run -d --name db -p 5432 tiny; docker container run --name attached tiny >/dev/null &
     docker create --name made tiny; docker start made
     podman run -d --name pod-db tiny; podman run --name pod-attached tiny serve -d >/dev/null &`,
    // Codex gives an MCP server little more than this.
    { server: 'env -i HOME="$HOME" PATH="$PATH" DOCKER_CONFIG="$HOME/.docker" docker run -i --name mcp tiny' },
  );
  await untilListed(box, 'attached', 'db', 'made', 'mcp', 'pod-attached', 'pod-db');
  expect((await box.json(['ps'])).containers).toContainEqual({
    id: engine.named('db').Id,
    name: 'db',
    image: 'tiny',
    engine: 'docker',
    session: agent.id,
    workspace: box.cwd,
    startedAt: engine.named('db').State.StartedAt,
    ports: [5432],
  });

  const closing = await agent.kill();
  expect(closing).toMatch(/stopped containers (?=[^;]*mcp)(?=[^;]*pod-attached)/);
  expect(closing).toContain('container db (:5432) runs on');
  expect([engine.running, podman.running]).toEqual([['db', 'made', 'users'], ['pod-db']]);
  expect(await listed(box)).toEqual(['db', 'made', 'pod-db']);
  // The server's variables differ from the call's, but their engine is the same.
  expect(
    (await box.berth(['log'])).stdout.match(/stopped container mcp \(tiny\): its session has ended/g),
  ).toHaveLength(1);

  expect((await box.berth(['stop', 'users'])).status).toBe(1);
  for (const word of [':5432', 'pod-db', engine.named('made').Id])
    expect((await box.berth(['stop', word])).status).toBe(0);
  expect([engine.running, podman.running]).toEqual([['users'], []]);
  expect(engine.heard.filter((words) => words.includes('rm') || words.includes('kill'))).toEqual([]);
});

test('a command reaches the real program with only the labels added, and as it is with no supervisor', async () => {
  const { box, engine } = machineWithDocker();
  const labels = ['session', 'command', 'client'].map((name) => expect.stringMatching(`^--label=berth.${name}=\\w+$`));
  const forms: [string, unknown[]][] = [
    ['docker run -d --name a tiny run ""', ['run', ...labels, '-d', '--name', 'a', 'tiny', 'run', '']],
    [
      `docker -H ${engine.address} container create --name b tiny`,
      ['container', 'create', ...labels, '--name', 'b', 'tiny'],
    ],
    ['docker --context=default -l run exec x run', ['exec', 'x', 'run']],
    ['docker --new x run -d --name c tiny', ['run', '-d', '--name', 'c', 'tiny']],
    ['docker compose -p run up -d web', ['compose', '-p', 'run', 'up', '-d', 'web']],
    ['docker-compose', ['compose']],
    ['docker', []],
    ['docker "*" run', ['*', 'run']],
    ['docker volume -v "$(command -v docker):/docker"', ['volume', '-v', `${box.root}/bin/docker:/docker`]],
  ];
  forms.push(['berth daemon stop; docker run -d --name d tiny', ['run', '-d', '--name', 'd', 'tiny']]);
  forms.push(['docker version', ['version']]);
  const script = `${forms.map(([command]) => command).join('\n')}\necho " status $?"`;
  const { stdout } = await box.berth(['run', '--no-env', '--', 'sh', '-c', script]);
  // The supervisor asks questions of its own meanwhile.
  const heard = engine.heard.filter((words) => !words.some((word) => ['ps', 'inspect', 'info'].includes(word)));
  expect(heard).toEqual(forms.map(([, words]) => words));
  expect(stdout).toContain(' status 42\n');
});

test('only installed programs get a stand-in, and the config can turn them off', async () => {
  const box = new Box();
  // This machine may have an engine of its own.
  symlinkSync('/bin/sh', box.path('../bin/sh'));
  box.env.PATH = box.path('../bin');
  const show = 'echo "$PATH"; "$BERTH_SHELL" -c "echo \\$PATH"';
  const standIns = async () =>
    (await box.berth(['run', '--no-env', '--', 'sh', '-c', show])).stdout.match(/stand-ins\/(docker|podman)[^:]*/g);
  expect(await standIns()).toBeNull();
  installClients(box, 'podman');
  expect(await standIns()).toEqual(['stand-ins/podman', 'stand-ins/podman']);
  box.config('[containers]\ntrack = false\n');
  expect(await standIns()).toBeNull();
  expect(stateFiles(box)).toEqual([]);
});

test('Berth asks only the engines that the session used, whichever is selected later', async () => {
  const { box, engine } = machineWithDocker();
  onMac(box);
  const [work, other, later] = ['work', 'other', 'later'].map((context) => new MockEngine(box, context));
  const select = (context: string) =>
    box.write('../home/.docker/config.json', JSON.stringify({ currentContext: context }));
  select('work');
  const agent = await startAgent(
    box,
    `docker run --name first tiny >/dev/null & DOCKER_HOST=${other.address} docker run --name second tiny >/dev/null &
     DOCKER_HOST=ssh://me:hunter2@nowhere.invalid docker run -d --name third tiny; true`,
    // With no tag and no variables, as for Codex on macOS, only its parent says whose an MCP server is.
    {
      server:
        '(until [ -s "$BERTH_STATE/agents/$$" ]; do sleep 0.05; done; exec env -i HOME="$HOME" PATH="$PATH" docker run --name mcp tiny)',
    },
  );
  await untilListed(box, 'first', 'mcp', 'second');
  select('later');
  expect(
    stateFiles(box)
      .map((file) => readFileSync(file, 'utf8'))
      .join(),
  ).not.toContain('hunter2');
  await agent.kill();
  expect([work.running, other.running, engine.heard, later.heard]).toEqual([[], [], [], []]);
});

test('a silent engine holds up neither ps nor the end, and the next supervisor finishes the stop', async () => {
  const { box, engine } = machineWithDocker('[cleanup]\ngrace = "100ms"\n');
  const agent = await startAgent(box, 'docker run --name attached tiny >/dev/null &');
  await untilListed(box, 'attached');
  engine.ignores = 'ps';
  const [meanwhile, closing] = await Promise.all([listed(box), agent.kill()]);
  expect(meanwhile).toEqual(['attached']);
  expect(closing).toContain('still waiting to hear from docker about containers');
  const { pid } = await box.json(['daemon', 'status']);
  engine.ignores = undefined;
  process.kill(pid, 'SIGKILL');
  expect(engine.running).toEqual(['attached']);
  await untilListed(box);
  expect(engine.running).toEqual([]);
  await until(() => stateFiles(box).length === 0);
});

test('an attached container stays while its client is kept, and an image’s labels prove nothing', async () => {
  const { box, engine } = machineWithDocker();
  const agent = await startAgent(
    box,
    'docker run --name held tiny >/dev/null & echo $! >client; docker run -d --name base tiny',
  );
  await untilListed(box, 'base', 'held');
  engine.imageLabels.committed = engine.named('base').Config.Labels;
  box.start(['docker', 'run', '--name', 'users', 'committed']);
  await until(() => engine.named('users'));
  const client = await box.pid('client');
  await box.berth(['keep', String(client)]);
  expect(await agent.kill()).toContain('container held stays while its client runs');
  process.kill(client, 'SIGKILL');
  await until(() => !engine.running.includes('held'));
  expect(engine.running).toEqual(['base', 'users']);
});

test('an attached `compose up` goes without stopping its project, whatever the engine’s clock says', async () => {
  const { box, engine } = machineWithDocker();
  engine.clockLeadMs = 3600_000;
  await box.run(['docker', 'compose', 'up', '-d', 'db']);
  // The user's container is older than the time in which a command could have made it.
  engine.named('work-db').Created = new Date(Date.now() + engine.clockLeadMs - 60_000).toISOString();
  const agent = await startAgent(box, 'docker compose up db web >/dev/null &');
  await untilListed(box, 'work-web');
  const closing = await agent.kill();
  expect(closing).toContain('container work-web runs on');
  expect(closing).not.toContain('KILL');
  expect(engine.running).toEqual(['work-db', 'work-web']);
});

test('with stop = "all", a container goes once no session and no client needs it', async () => {
  const { box, engine } = machineWithDocker(STOP_ALL);
  const published = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
  await once(published, 'listening');
  onTestFinished(() => void published.close());
  const { port } = published.address();
  const elsewhere = box.path('../elsewhere');
  mkdirSync(elsewhere);
  await box.run(['docker', 'compose', '-p', 'users', 'up', '-d', 'db'], { cwd: elsewhere });

  const first = await startAgent(box, `docker-compose up -d web; docker run -d --name db -p ${port} tiny`);
  const second = await startAgent(
    box,
    'docker compose -f ../work/compose.yaml up -d web; docker compose -p users up -d --force-recreate db',
    { cwd: elsewhere },
  );
  expect(await first.kill()).toContain('container work-web stays while another session uses Compose');
  const client = connect(port, '127.0.0.1');
  await once(client, 'connect');
  expect(await second.kill()).toContain('container users-db runs on');
  const looks = engine.heard.length;
  const since = Date.now();
  await until(() => Date.now() - since > 1500 && engine.heard.length > looks + 8);
  expect(engine.running).toEqual(['db', 'users-db', 'work-web']);
  client.destroy();
  await until(() => engine.running.length === 1);
  expect(engine.running).toEqual(['users-db']);
});

test('a stored record and a note of version 1 open', () => {
  const stored = JSON.parse(readFileSync(new URL('../formats/v1/containers.json', import.meta.url), 'utf8'));
  expect(parse(ContainerRecordSchema, stored)).toEqual(stored);
  const note = readNote(new URL('../formats/v1/k3x9a1b-4207.note', import.meta.url).pathname);
  expect(addressOf(note)).toEqual(stored.address);
});
