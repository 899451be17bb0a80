import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { alive, CHECKOUT, until } from '../../support/box.js';
import { dial, gone, Site, tell } from './site.js';

function recordFile(site: Site) {
  const directory = join(site.paths.state, 'brokers');
  return join(directory, readdirSync(directory).find((name) => name.endsWith('.json')) ?? '');
}

test('a broker, its clients and its leases survive kill -9 of the supervisor', async () => {
  const site = new Site();
  const session = await site.session();
  const { pid, socket } = await session.ensure(['--shutdown', 'bye']);
  const client = await dial(socket);
  await site.killSupervisor();
  expect(await client.ask('say still-logging')).toBe(String(pid));
  client.close();
  expect(await site.list()).toMatchObject([{ pid, state: 'running', holders: [session.id] }]);
  expect(await site.json(['broker', 'logs', 'echo'])).toEqual(['still-logging']);
  await session.end();
  await gone(pid);
  expect(site.lines('starts.notes')).toEqual(['bye']);
});

test('a supervisor killed while the broker starts, or stops, neither doubles nor loses it', async () => {
  const site = new Site();
  const ensured = site.ensure([], ['slow', 'deaf']);
  await until(() => site.starts.length > 0);
  await site.killSupervisor();
  const { pid, started } = await ensured;
  expect([site.starts, started]).toEqual([[pid], true]);

  const supervisor = await site.supervisor();
  site.start(['berth', 'broker', 'stop', 'echo']);
  await until(() => site.lines('starts.notes').length > 0);
  process.kill(supervisor, 'SIGKILL');
  await gone(supervisor);
  expect(await site.list()).toMatchObject([{ pid, state: 'stopping' }]);
  await until(() => site.lines('starts.notes').length === 2);
  process.kill(pid, 'SIGKILL');
  await until(() => site.files.length === 0);
});

test('a command never runs if its starter dies between making the process and recording it', async () => {
  const site = new Site();
  const contents = `
    import { startGated } from './src/system/gate.ts';
    const gated = startGated(['touch', process.argv[2]], { cwd: '.', env: process.env, output: 'ignore' });
    if (process.argv[2] === 'opened') gated.open();
    process.stdout.write(String(gated.process.pid), () => setImmediate(() => process.kill(process.pid, 'SIGKILL')));`;
  const define = { 'import.meta.url': '__filename' };
  const outfile = site.path('starter.cjs');
  await build({
    stdin: { contents, resolveDir: CHECKOUT },
    bundle: true,
    platform: 'node',
    external: ['koffi'],
    define,
    outfile,
  });
  for (const name of ['opened', 'shut']) await gone(Number((await site.run([process.execPath, outfile, name])).stdout));
  expect(readdirSync(site.cwd).sort()).toEqual(['opened', 'starter.cjs']);
});

test.each(['running', 'stopping'])(
  'a %s record that names a reused pid causes no signal, and is dropped',
  async (state) => {
    const site = new Site();
    const { pid } = await site.ensure();
    await site.killSupervisor();
    process.kill(pid, 'SIGKILL');
    const bystander = site.start(['sh', '-c', 'sleep 600 & echo $! > child; wait']);
    const child = await site.pid('child');
    const record = JSON.parse(site.read(recordFile(site)));
    site.write(
      recordFile(site),
      JSON.stringify({ ...record, state, process: { ...record.process, pid: bystander.pid } }),
    );

    const next = await site.ensure();
    expect(await site.list()).toMatchObject([{ pid: next.pid }]);
    await site.berth(['broker', 'stop', 'echo']);
    expect([bystander.pid, child].filter(alive)).toHaveLength(2);
    expect(site.files).toEqual([]);
    process.kill(child);
  },
);

test('a broker whose record is corrupt is found by its process', async () => {
  const site = new Site();
  const first = await site.ensure();
  await site.killSupervisor();
  site.write(recordFile(site), '{"version":');
  expect(await site.ensure()).toEqual({ ...first, started: false });
  await site.berth(['broker', 'stop', 'echo']);
  expect(alive(first.pid)).toBe(false);
});

test.each(['alive', 'dead'])(
  'deleting the state directory, with the supervisor %s, leaves one broker',
  async (fate) => {
    const site = new Site();
    await site.ensure();
    if (fate === 'dead') await site.killSupervisor();
    rmSync(site.paths.state, { recursive: true, maxRetries: 5 });
    const { pid, socket } = await site.ensure();
    expect(await tell(socket)).toBe(pid);
    expect(site.starts.filter(alive)).toEqual([pid]);
  },
);
