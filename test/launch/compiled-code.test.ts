import { chmodSync, existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plantInSupervisor } from '../supervisor/planted.js';
import { Box } from '../support/box.js';

/** A box with a copy of the package, after one command has saved its code. */
async function afterOneCommand() {
  const box = new Box();
  plantInSupervisor(box, '');
  box.config('');
  const help = async () => (await box.run(['berth', '--help'])).stdout;
  const first = await help();
  expect(first).toContain('Supervises coding-agent sessions');
  const folder = join(box.berthHome, 'compiled');
  const [name, ...others] = readdirSync(folder);
  expect(others).toEqual([]);
  const saved = join(folder, name);
  return { box, help, first, saved, identity: () => `${statSync(saved).ino} ${statSync(saved).mtimeMs}` };
}

test('the next command uses the saved code as it is', async () => {
  const { help, first, identity } = await afterOneCommand();
  const before = identity();
  expect(await help()).toBe(first);
  expect(identity()).toBe(before);
});

test('an upgrade that keeps the length of a bundle does not run the old code', async () => {
  const { box, help } = await afterOneCommand();
  const bundle = box.path('../package/dist/cli.cjs');
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replace('Supervises coding', 'SUPERVISES coding'));
  expect(await help()).toContain('SUPERVISES coding-agent sessions');
});

test.for([
  ['empty', (path) => truncateSync(path, 0)],
  ['cut short', (path) => truncateSync(path, 5000)],
  ['from another V8', (path) => writeFileSync(path, readFileSync(path).fill(0, 0, 16))],
  ['zeroed in one block', (path) => writeFileSync(path, readFileSync(path).fill(0, 8192, 12288))],
  [
    'wrong in one bit',
    (path) =>
      writeFileSync(
        path,
        readFileSync(path).map((byte, at) => (at === 50_000 ? byte ^ 1 : byte)),
      ),
  ],
  ['writable by others', (path) => chmodSync(path, 0o666)],
] as const)('saved code that is %s is replaced', async ([, damage]) => {
  const { help, first, saved, identity } = await afterOneCommand();
  damage(saved);
  const damaged = identity();
  expect(await help()).toBe(first);
  expect(identity()).not.toBe(damaged);
  expect(statSync(saved).mode & 0o777).toBe(0o600);
});

test("a command that stores nothing else does not make Berth's folder", async () => {
  const box = new Box();
  expect((await box.berth(['--version'])).status).toBe(0);
  expect(existsSync(box.berthHome)).toBe(false);
});
