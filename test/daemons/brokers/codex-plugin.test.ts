import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { alive, until } from '../../support/box.js';
import { Machine, result } from './plugin/machine.js';
import { gone } from './site.js';

test('without Berth, the stand-in loses its broker and starts a duplicate, and its SessionEnd cuts a turn', async () => {
  const machine = new Machine();
  const lost = JSON.parse(await machine.alone('temporary', 'task')).pid;
  await machine.alone('data', 'end');
  const turn = machine.alone('data', 'task go');
  const duplicate = await machine.pid('go.begun');
  await machine.alone('data', 'end');
  await gone(duplicate);
  expect([await turn, machine.starts.filter(alive)]).toEqual(['', [lost]]);
});

test.each([
  ['temporary', 'data'],
  ['data', 'temporary'],
] as const)(
  'a broker recorded under the %s root is reused, then shut down, by a session with the %s root',
  async (one, two) => {
    const machine = new Machine();
    const first = await machine.session();
    const { pid, codex } = await result(first.run(machine.plugin(one, 'task')));
    await machine.shared();
    const second = await machine.session();
    expect(await result(second.run(machine.plugin(two, 'task')))).toEqual({ pid, codex, length: 300_000 });
    expect(await machine.list()).toMatchObject([{ name: 'codex-plugin-cc', origin: 'adopted', pid, processes: 2 }]);

    await second.run(machine.plugin(two, 'end'));
    await Promise.all([gone(pid), gone(codex)]);
    await Promise.all([first.end(), second.end()]);
    expect([machine.starts, machine.lines('starts.notes')]).toEqual([[pid], ['shutdown']]);
    await until(async () => (await machine.leftovers()).length === 0);
  },
);

test('a session that ends as soon as it has started a broker takes it along', async () => {
  const machine = new Machine();
  const script = `${machine.plugin('temporary', 'task')}; ${machine.plugin('data', 'end')}`;
  const { pid } = await result(machine.berth(['run', '--no-env', '--', 'sh', '-c', script]));
  await gone(pid);
  await until(async () => (await machine.leftovers()).length === 0);
});

const STOPS_NEXT = /^(?!.*spared).*codex-plugin-cc stops as soon as it has no client/s;

test("a turn completes through another session's /clear and kill -9, and the supervisor's", async () => {
  const machine = new Machine();
  const [starter, worker] = await Promise.all([machine.session(), machine.session()]);
  const { pid } = await result(starter.run(machine.plugin('data', 'task')));
  await machine.shared();
  const turn = result(worker.run(machine.plugin('data', 'task go')));
  await machine.pid('go.begun');
  for (const root of ['data', 'temporary', 'data'] as const) {
    expect(await starter.run(machine.plugin(root, 'end'))).toMatchObject({ status: 0 });
    await machine.shared();
  }
  process.kill(starter.pid, 'SIGKILL');
  expect((await starter.done).stderr).toMatch(STOPS_NEXT);
  await machine.killSupervisor();
  await until(async () => `${(await machine.list())[0].holders}` === worker.id);
  machine.write('go', '');
  expect((await turn).pid).toBe(pid);

  await gone(pid);
  const next = (await result(worker.run(machine.plugin('temporary', 'task')))).pid;
  expect(machine.starts).toEqual([pid, next]);
  await machine.shared();
  process.kill(worker.pid, 'SIGKILL');
  expect((await worker.done).stderr).toMatch(STOPS_NEXT);
  await gone(next);
  await until(async () => (await machine.leftovers()).length === 0);
});

test('a duplicate from the start race finishes its turn, and is retired when idle', async () => {
  const machine = new Machine();
  const session = await machine.session();
  const { pid } = await result(session.run(machine.plugin('data', 'task')));
  await machine.shared();
  const turn = result(session.run(`RACE=1 ${machine.plugin('data', 'task go')}`));
  const duplicate = await machine.pid('go.begun');
  await machine.shared();
  // A connection that only checks whether the broker answers may still be open.
  await expect.poll(() => machine.list(), { timeout: 30_000 }).toMatchObject([{ pid }, { pid: duplicate, clients: 1 }]);
  machine.write('go', '');
  expect((await turn).pid).toBe(duplicate);
  await gone(duplicate);
  expect((await result(session.run(machine.plugin('data', 'task')))).pid).toBe(pid);
});

test('a relay that is killed is replaced, and a broker that is killed leaves nothing for the plugin to trip on', async () => {
  const machine = new Machine();
  const session = await machine.session();
  const { pid } = await result(session.run(machine.plugin('data', 'task')));
  await machine.shared();
  const first = machine.relay;
  process.kill(first, 'SIGKILL');
  const second = await until(() => machine.relay !== first && machine.relay);
  await until(() => machine.files.some((name) => name.startsWith('r-')));
  expect((await result(session.run(machine.plugin('data', 'task')))).pid).toBe(pid);

  process.kill(pid, 'SIGKILL');
  await gone(second);
  await until(async () => (await machine.leftovers()).length === 0);
  expect((await result(session.run(machine.plugin('data', 'task')))).pid).not.toBe(pid);
});

test('an agent that the broker runs neither holds it nor ends with the session that started it', async () => {
  const machine = new Machine();
  const [starter, other] = await Promise.all([machine.session(), machine.session()]);
  const codex = `CODEX_COMMAND='exec berth run --no-env -- sh -c "echo \\$\\$ > codex; exec sleep 600"'`;
  const { pid } = await result(starter.run(`${codex} ${machine.plugin('data', 'task')}`));
  const agent = await machine.pid('codex');
  await machine.shared();
  const turn = other.run(machine.plugin('data', 'task go'));
  await machine.pid('go.begun');
  await starter.end();
  await until(async () => `${(await machine.list())[0].holders}` === other.id);
  expect(alive(agent)).toBe(true);
  machine.write('go', '');
  await turn;
  await other.end();
  await Promise.all([gone(pid), gone(agent)]);
});

test('older orphans are listed, with or without a record, and stopped only on request', async () => {
  const machine = new Machine();
  const unrecorded = JSON.parse(await machine.alone('temporary', 'task')).pid;
  rmSync(await machine.alone('temporary', 'where'));
  const turn = machine.alone('data', 'task go');
  const busy = await machine.pid('go.begun');
  const record = machine.read(await machine.alone('data', 'where'));
  await (await machine.session()).end();

  const orphan = { origin: 'orphan', workspace: machine.cwd, processes: 2, ageMs: expect.any(Number) };
  const listed = await machine.list();
  expect(listed).toMatchObject([
    { ...orphan, pid: unrecorded, clients: 0 },
    { ...orphan, pid: busy, clients: 1 },
  ]);
  expect(listed[0].memory).toBeGreaterThan(2 ** 20);
  expect((await machine.berth(['broker', 'ls'])).stdout).toMatch(/codex-plugin-cc +\d+ +orphan +[\d.]+m?s +\d+ MiB/);
  expect(machine.read(await machine.alone('data', 'where'))).toBe(record);

  expect(await machine.json(['broker', 'stop', '--orphans'])).toMatchObject([{ pid: unrecorded }]);
  machine.write('go', '');
  expect(JSON.parse(await turn).pid).toBe(busy);
  await machine.berth(['broker', 'stop', String(busy)]);
  expect([machine.starts.filter(alive), await machine.leftovers()]).toEqual([[], []]);
});

test('a stale record that names a reused pid is dropped before the plugin can signal that pid', async () => {
  const machine = new Machine();
  const bystander = machine.start(['sleep', '600']);
  const stale = { endpoint: `unix:${machine.temporary}/cxc-gone/broker.sock`, pid: bystander.pid };
  const file = machine.write(await machine.alone('data', 'where'), JSON.stringify(stale));
  const session = await machine.session();
  await until(() => !existsSync(file));
  await session.run(machine.plugin('data', 'end'));
  await session.end();
  expect(await machine.list()).toEqual([]);
  expect((await machine.berth(['broker', 'stop', String(bystander.pid)])).status).toBe(1);
  expect(alive(bystander.pid)).toBe(true);
});

test('records that are pipes or nonsense neither hang nor crash the supervisor', async () => {
  const machine = new Machine();
  const pipe = machine.write(await machine.alone('temporary', 'where'), '');
  await machine.run(['sh', '-c', 'rm "$0" && mkfifo "$0"', pipe]);
  const nonsense = machine.write(await machine.alone('data', 'where'), '{"endpoint":"unix:/no\\u0000where"}');
  await machine.list();
  const supervisor = await machine.supervisor();
  await machine.session();
  await until(() => !existsSync(nonsense));
  expect(await machine.supervisor()).toBe(supervisor);
});
