import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { actor, Box, berth, NODE, PACKAGE, until } from './box.mjs';

const HELPER = join(PACKAGE, 'dist/native/Windows_NT-x86_64/berth-call.exe');

test('a command that is known not to fit waits, until the other ends or the supervisor does', async (t) => {
  assert.ok(existsSync(HELPER), 'needs a build with BERTH_ZIG set');
  const box = new Box(t);
  // A build commits 320 MiB. The next one's wrapper adds 100 MiB while it starts, which must not fill the ceiling.
  box.write('berth/config.toml', '[limits]\ntotal_memory = "600M"\n');
  const build = [NODE, fileURLToPath(new URL('wrapped-build.mjs', import.meta.url)), HELPER];
  const runs = ['1', '2', '3', '4'];
  const steps = runs.flatMap((run) => [
    ['await', `${run}.start`],
    ['detach', build],
  ]);
  box.start(berth('run', ...actor('agent', ...steps)));
  const calls = async () => (await box.json('ps')).sessions[0].calls;
  const waits = () => until(async () => (await calls()).some(({ hold }) => hold?.state === 'waiting'));
  const grows = (run) => until(() => existsSync(box.path(`${run}.full`)));

  box.write('1.start', '');
  await grows('1');
  await calls();
  box.write('1.end', '');
  await until(async () => (await calls()).every(({ state }) => state === 'finished'));
  box.write('2.start', '');
  await grows('2');
  await calls();
  box.write('3.start', '');
  await waits();
  assert.equal(existsSync(box.path('3.full')), false);
  box.write('2.end', '');
  await grows('3');
  assert.match(box.read('3.said'), /^berth: this command is waiting for memory/);

  box.write('4.start', '');
  await waits();
  process.kill((await box.json('daemon', 'status')).pid, 'SIGKILL');
  await until(() => /waiting for memory/.test(box.read('4.said')));
});
