import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { isOlder } from '../../src/version.js';
import { copyPackage } from '../setup/machine.js';
import { alive, Box, need, until, which } from '../support/box.js';
import { allGone, sleeper, startSession } from '../support/scenario.js';

/** Makes a copy of the package pass for another release. */
function relabel(program: string, version: string): string {
  const [dist, manifest] = [dirname(program), join(program, '../../package.json')];
  const current = JSON.parse(readFileSync(manifest, 'utf8')).version;
  const bundles = readdirSync(dist).flatMap((name) => (name.endsWith('.cjs') ? join(dist, name) : []));
  for (const file of [...bundles, manifest])
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(`"${current}"`, `"${version}"`));
  return program;
}

const status = (box: Box) => box.json(['daemon', 'status']);

test.each([
  [undefined, '0.2.0', true],
  ['0.1.9', '0.2.0', true],
  ['0.9.0', '0.10.0', true],
  ['0.2.0', '0.2.0', false],
  ['0.2.1', '0.2.0', false],
  ['1.0.0', '0.9.9', false],
])('%s is older than %s: %s', (release, than, expected) => {
  expect(isOlder(release, than)).toBe(expected);
});

test('racing commands of a newer release replace a busy supervisor, and an older release leaves that one alone', async () => {
  const box = new Box();
  const newer = relabel(copyPackage(box.path('newer')), '99.0.0');
  const session = await startSession(box, `${sleeper('left')} &`);
  const old = await status(box);
  const listings = await Promise.all([1, 2, 3].map(() => box.run(['node', newer, 'ps', '--json'])));
  for (const { stdout, stderr } of listings) {
    expect(stderr).toBe('');
    expect(JSON.parse(stdout).sessions).toMatchObject([{ id: session.id }]);
  }
  const successor = await status(box);
  expect([alive(old.pid), successor.version]).toEqual([false, '99.0.0']);
  await box.berth(['ps']);
  expect(await session.end()).toMatchObject({ status: 0 });
  await allGone(box, ['left']);
  expect((await status(box)).pid).toBe(successor.pid);
});

test('a supervisor makes way by itself once its package has been upgraded', async () => {
  const box = new Box();
  const program = copyPackage(box.path('package'));
  await box.run(['node', program, 'ps']);
  const session = await startSession(box);
  relabel(program, '99.0.0');
  await until(async () => (await status(box)).version === '99.0.0', 60_000);
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: session.id }]);
});

test('a command in a sandbox leaves an older supervisor running, and says how to replace it', async (context) => {
  const box = new Box();
  const sandbox = ['bwrap', '--dev-bind', '/', '/'];
  need(context, which('bwrap') && (await box.run([...sandbox, 'true'])).status === 0, 'bubblewrap');
  await box.berth(['ps']);
  const { pid } = await status(box);
  const refused = await box.run([...sandbox, 'node', relabel(copyPackage(box.path('newer')), '99.0.0'), 'ps']);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('Run `berth ps` in a terminal') });
  expect((await status(box)).pid).toBe(pid);
});
