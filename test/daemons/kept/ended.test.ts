import { readdirSync, readFileSync, statSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, Box, until } from '../../support/box.js';
import { awaitFiles } from '../../support/scenario.js';
import { entryNamed } from './scene.js';

const [major, minor] = release().split('.').map(Number);
/** An older kernel does not say how a process ended that is not the supervisor's child. */
const TELLS_EXITS = major > 6 || (major === 6 && minor >= 15);
const told = (exit) => (TELLS_EXITS ? exit : expect.toBeOneOf([exit, null]));

async function keep(box: Box, name: string, script: string, cwd = box.cwd) {
  return JSON.parse((await box.berth(['keep', '--json', '--name', name, '--', 'sh', '-c', script], { cwd })).stdout);
}

const ended = (box: Box, name: string) =>
  until(async () => {
    const entry = await entryNamed(box, name);
    return entry?.state === 'ended' && entry;
  });
const alertsIn = async (box: Box) => (await box.json(['ps'])).alerts.filter(({ kind }) => kind === 'ended');

function filesWith(box: Box, text: string): string[] {
  const files = readdirSync(box.berthHome, { recursive: true }).map((name) => join(box.berthHome, name));
  const isFile = (file: string) => statSync(file, { throwIfNoEntry: false })?.isFile();
  return files.filter((file) => isFile(file) && readFileSync(file, 'latin1').includes(text));
}

test('a kept command that fails later is listed with its status and last lines, until it is started again', async () => {
  const box = new Box();
  box.config(`[notify]\ncommand = ["sh", "-c", "cat >>${box.path('notified')}"]\n`);
  box.write('db.sh', `echo ready; ${awaitFiles('go')}; rm go; echo "bad password hunter2" >&2; exit 3`);
  const start = () => keep(box, 'db', 'exec sh db.sh');
  const { pid, output } = await start();
  box.write('go', 'x');
  // Nothing asks the supervisor meanwhile.
  expect(await until(() => JSON.parse(box.read('notified')))).toMatchObject({ kind: 'ended', workspace: box.cwd });
  const listed = { pid, pids: [], status: told(3), signal: null, lastLines: ['ready', 'bad password hunter2'] };
  expect(await ended(box, 'db')).toMatchObject(listed);
  expect(filesWith(box, 'hunter2')).toEqual([output]);
  expect(box.read('notified')).not.toContain('hunter2');

  const { pid: supervisor } = await box.json(['daemon', 'status']);
  process.kill(supervisor, 'SIGKILL');
  await until(() => !alive(supervisor));
  expect(await ended(box, 'db')).toMatchObject(listed);
  expect(await alertsIn(box)).toMatchObject([{ remedy: expect.stringContaining('berth logs db') }]);

  expect(await start()).toMatchObject({ name: 'db', started: true });
  expect(await box.json(['ps'])).toMatchObject({ kept: [{ name: 'db', state: 'kept' }], alerts: [] });
  await box.berth(['stop', 'db']);
  expect(await box.json(['ps'])).toMatchObject({ kept: [], alerts: [] });
  expect(box.read('notified').match(/"ended"/g)).toHaveLength(1);
});

test('one that is killed shows the signal, and `berth stop` clears it and not its namesake elsewhere', async () => {
  const box = new Box();
  box.write('../other/file', '');
  const here = await keep(box, 'web', 'exec sleep 300');
  const other = await keep(box, 'web', 'exec sleep 300', box.path('../other'));
  process.kill(here.pid, 'SIGKILL');
  await until(async () => (await alertsIn(box)).length === 1);
  expect((await box.json(['ps'])).kept).toMatchObject([
    { pid: other.pid, state: 'kept' },
    { pid: here.pid, state: 'ended', status: null, signal: told('SIGKILL') },
  ]);
  expect(await box.json(['stop', 'web'])).toMatchObject({ stopped: [], cleared: true });
  expect(await box.json(['ps'])).toMatchObject({ kept: [{ pid: other.pid }], alerts: [] });
  await box.berth(['stop', 'web']);
});

test('a command that `berth keep` saw fail, one that could not start and one that ended well are not listed', async () => {
  const box = new Box();
  for (const command of [['sh', '-c', 'sleep 0.1; exit 1'], ['false'], ['./missing']])
    expect((await box.berth(['keep', '--', ...command])).status).toBe(1);
  await keep(box, 'quick', 'true');
  const { pid } = await keep(box, 'job', awaitFiles('go'));
  box.write('go', 'x');
  await until(() => !alive(pid));
  await until(() => readdirSync(box.berthHome, { recursive: true }).every((name) => !/records\/\d+\.json$/.test(name)));
  const names = (await box.json(['ps'])).kept.map(({ name }) => name);
  expect(names.filter((name) => TELLS_EXITS || name !== 'job')).toEqual([]);
});
