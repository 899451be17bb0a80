import { expect, test } from 'vitest';
import { Box, dispose, until } from '../../support/box.js';
import { LISTED_SHAPES, UNLISTED_SHAPES } from './secret-shapes.js';

const SECRET = 'plum7tree';
const SHAPES = [...LISTED_SHAPES, ...UNLISTED_SHAPES].map((shape) => shape.replaceAll('SECRET', SECRET));

async function expectNoSecret(box: Box): Promise<void> {
  expect(await box.run(['grep', '-rs', SECRET, box.berthHome, box.home])).toMatchObject({ stdout: '' });
}

async function logged(box: Box, file: string, event: string): Promise<string[]> {
  const { stdout } = await box.run(['sh', '-c', `cat "$BERTH_HOME"/*/${file}.jsonl`]);
  const entries = stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  return entries.filter((entry) => entry.event === event).map(({ command }) => command);
}

test('no secret in a call is stored, whatever its shape', async () => {
  const box = new Box();
  box.write('notes.txt', '');
  // Each call waits to be seen and then exits, so that the rest of its text is never run.
  box.write('../bin/hold', '#!/bin/sh\necho >>held; exec cat gate\n', 0o755);
  SHAPES.forEach((shape, n) => void box.write(`shapes/${n}`, `hold; exit; ${shape}`));
  const agent = 'mkfifo gate; exec 3<>gate; for f in shapes/*; do "$BERTH_SHELL" -c "$(cat $f)" 3>&- & done';
  const session = box.start(['berth', 'run', '--', 'sh', '-c', `${agent}; read go; kill $(jobs -p) 2>&-; :`]);
  await until(() => box.read('held').length === SHAPES.length);
  await until(async () => (await box.berth(['ps', '--json'])).stdout.split('hold; exit').length > SHAPES.length);
  await expectNoSecret(box);
  session.stdin.end('\n');
  await session.done;
  const calls = await logged(box, 'calls', 'call');
  expect(calls.filter((command) => command?.startsWith('hold; exit'))).toHaveLength(SHAPES.length);
  await expectNoSecret(box);
  expect(calls).toContain('hold; exit; mysql …');
}, 120_000);

test('nor is one in a session, a leftover, a spared or kept process, or a broker', async () => {
  const box = new Box();
  box.config('[cleanup]\nspare = ["shared"]\n');
  for (const name of ['left', 'shared', 'kept']) {
    box.write(name, `#!/bin/sh\necho $$ >${name}.pid; sleep 300; :\n`, 0o755);
  }
  box.write('broker.cjs', "require('net').createServer().listen(process.env.BERTH_BROKER_SOCKET)");
  box.write(
    'agent',
    `./left -p$1 & setsid ./shared -a $1 & berth keep -- ./kept $1
     berth broker ensure b --shutdown "quit $1" -- node broker.cjs $1 && echo $$ >agent.pid; read go`,
  );
  const session = box.start(['berth', 'run', '--', 'sh', 'agent', SECRET], { env: { PWD: box.cwd } });
  const [, , ...survivors] = await Promise.all(['agent', 'left', 'shared', 'kept'].map((n) => box.pid(`${n}.pid`)));
  await expectNoSecret(box);
  session.stdin.end('\n');
  await session.done;
  survivors.forEach(dispose);
  await expectNoSecret(box);
  expect(await logged(box, 'events', 'stopped')).toContain('sh left …');
  expect(await logged(box, 'events', 'spared')).toEqual(expect.arrayContaining(['sh shared …', 'kept …']));
  expect(await logged(box, 'events', 'broker-started')).toEqual(['node broker.cjs …']);
  await box.berth(['broker', 'stop', 'b']);
}, 120_000);

test('a tool that npm started is logged by its name', async () => {
  const box = new Box();
  box.write('package.json', '{"scripts": {"dev": "vite"}}');
  const vite = "require('fs').writeFileSync('vite.pid', String(process.pid)); setInterval(() => {}, 1000)";
  box.write('node_modules/.bin/vite', `#!/usr/bin/env node\n${vite}`, 0o755);
  const agent = 'npm run --no-update-notifier dev >/dev/null 2>&1 & until [ -s vite.pid ]; do sleep 0.1; done';
  await box.berth(['run', '--', 'sh', '-c', agent]);
  const pid = await box.pid('vite.pid');
  expect(await box.json(['log'])).toContainEqual(expect.objectContaining({ event: 'stopped', command: 'vite', pid }));
}, 120_000);
