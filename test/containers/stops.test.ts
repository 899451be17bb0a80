import { expect, test } from 'vitest';
import { machineWithDocker, startAgent, untilListed } from './scene.js';

test('a leftover `docker run` passes no TERM on, so its container gets only the engine’s one stop', async () => {
  const { box, engine } = machineWithDocker();
  const agent = await startAgent(box, 'docker run --name saver tiny >/dev/null &');
  await untilListed(box, 'saver');
  expect(await agent.kill()).not.toContain('KILL');
  expect(engine.heard.filter(([word]) => /^(stop|TERM)/.test(word))).toEqual([['stop', engine.named('saver').Id]]);
});

test.for([
  ['--profile build', 'work'],
  ['-p logs', 'logs'],
])('a leftover `docker compose %s up` leaves the user’s earlier containers running', async ([flags, project]) => {
  const { box, engine } = machineWithDocker();
  await box.run(['sh', '-c', `docker compose ${flags} up -d db`]);
  const agent = await startAgent(box, `docker compose ${flags} up db web >/dev/null &`);
  await untilListed(box, `${project}-web`);
  expect(await agent.kill()).toContain('stopped 1 leftover process');
  expect(engine.running).toEqual([`${project}-db`, `${project}-web`]);
});

test('a Compose project whose `.env` is a pipe does not hang the supervisor', async () => {
  const { box } = machineWithDocker();
  await box.run(['mkfifo', '.env']);
  const agent = await startAgent(box, 'docker compose up -d web');
  await untilListed(box, 'work-web');
  expect(await agent.kill()).toContain('container work-web runs on');
});

test('`berth run --no-linger` stops the session’s detached containers too', async () => {
  const { box, engine } = machineWithDocker();
  await box.run(['docker', 'run', '-d', '--name', 'users', 'tiny']);
  await box.berth(['run', '--no-env', '--no-linger', 'sh', '-c', 'docker run -d --name db tiny']);
  expect([engine.named('db').State.Status, engine.running]).toEqual(['exited', ['users']]);
});

test("`berth down` stops a workspace's session and its detached containers, and not the user's", async () => {
  const { box, engine } = machineWithDocker();
  await box.run(['docker', 'run', '-d', '--name', 'users', 'tiny']);
  await startAgent(box, 'docker run -d --name db tiny');
  expect((await box.berth(['down'])).stderr).toContain('stopped container db');
  expect([engine.running, (await box.json(['ps'])).sessions]).toEqual([['users'], []]);
});
