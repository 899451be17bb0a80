import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { actor, alive, Box, berth, NODE, until } from './box.mjs';

/** Keeps a file open, and adds this many KiB to it every 20 ms, up to 300 MiB. */
const WRITER = `const fs = require('fs');
const [name, size] = process.argv.slice(2);
const [fd, piece] = [fs.openSync(name + '.log', 'a'), Buffer.alloc(size * 1024, 1)];
fs.writeFileSync(name + '.pid', String(process.pid));
let written = 0;
setInterval(() => {
  if (fs.existsSync('over')) process.exit();
  if (fs.existsSync('go') && written < 300 * 2 ** 20) written += fs.writeSync(fd, piece);
}, 20);`;

test('below the floor, a runaway log is stopped and named, and a quiet call beside it lives', async (t) => {
  const box = new Box(t);
  box.write('berth/config.toml', '[limits]\ndisk_floor = "100%"\n');
  const script = box.write('writer.cjs', WRITER);
  const call = (number, ...args) => [
    'detach',
    actor(`wrapper${number}`, ['call', number], ['detach', [NODE, script, ...args]]),
  ];
  box.start(berth('run', ...actor('agent', call(7, 'runaway', '512'), call(8, 'quiet', '1'))));
  const [agent, runaway, quiet] = await Promise.all(['agent', 'runaway', 'quiet'].map((name) => box.pid(name)));
  await box.session(agent);
  box.write('go', '');
  await until(() => !alive(runaway));
  assert.deepEqual([agent, quiet].filter(alive), [agent, quiet]);
  assert.match((await box.berth('log')).stdout, /capped .*it was writing \w:\\.*runaway\.log \(\d+ MiB\)/);
  assert.ok(statSync(box.path('runaway.log')).size > 0);
});
