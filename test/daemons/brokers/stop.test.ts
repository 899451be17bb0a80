import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { alive, until, which } from '../../support/box.js';
import { gone, SERVER, Site, tell } from './site.js';

test('a broker that heeds its shutdown message gets no signal, and its children go too', async () => {
  const site = new Site('', '3s');
  const { pid } = await site.ensure(['--shutdown', 'bye'], ['child']);
  const child = await site.pid('starts.child');
  expect(await site.json(['broker', 'stop', String(pid)])).toEqual([{ name: 'echo', workspace: site.cwd, pid }]);
  expect(site.lines('starts.notes')).toEqual(['bye']);
  expect([pid, child].filter(alive)).toEqual([]);
  expect(site.files).toEqual([]);
});

test('a broker that accepts and never answers delays neither hook nor exit, and is killed by the deadline', async () => {
  const site = new Site('', '3s');
  const session = await site.session();
  const { pid } = await session.ensure(['--shutdown', 'bye'], ['deaf']);
  const hook = `echo '{"hook_event_name":"SessionEnd","reason":"other"}' | CLAUDE_PID=$PPID berth hook claude`;
  expect(await session.run(hook)).toMatchObject({ status: 0, stderr: '' });
  expect((await session.end()).status).toBe(0);
  expect(alive(pid)).toBe(true);
  await gone(pid);
  expect(site.lines('starts.notes')).toEqual(['TERM']);
  await until(async () => (await site.events('stopped'))[0].signal === 'KILL');
});

test('a shared daemon that the broker started, and a bystander that looks the same, are left alone', async () => {
  const site = new Site();
  copyFileSync(which('sleep') as string, site.path('ssh-agent'));
  const script = 'setsid ./ssh-agent 60 & echo $! > agent; exec "$0" "$1"';
  await site.berth(['broker', 'ensure', 'echo', '--', 'sh', '-c', script, process.execPath, SERVER]);
  const agent = await site.pid('agent');
  const twin = site.start([process.execPath, SERVER], { env: { BERTH_BROKER_SOCKET: site.path('twin') } });
  await until(() => site.starts.length === 2);
  await site.berth(['broker', 'stop', 'echo']);
  expect([agent, ...site.starts].filter(alive)).toEqual([agent, twin.pid]);
  // What it spared still has its tag, and must not be taken for a broker whose record was lost.
  await site.killSupervisor();
  expect(await site.list()).toEqual([]);
  process.kill(agent);
});

test.each([
  ['grow 200', 'memory cap of 128 MiB'],
  ['fork 40', 'task cap of 32'],
])("a broker that runs away (%s) is stopped at its own cap, and its holder's session goes on", async (order, cap) => {
  const site = new Site('[brokers]\nmemory = "128M"\ntasks = 32');
  const session = await site.session();
  const { pid, socket } = await session.ensure();
  await tell(socket, order);
  await gone(pid);
  const failed = await until(async () => (await site.list()).find(({ state }) => state === 'failed'));
  expect(failed).toMatchObject({ processes: 0, reason: expect.stringContaining(cap), holders: [session.id] });
  expect((await session.ensure()).started).toBe(true);
});
