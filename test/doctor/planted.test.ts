import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, until } from '../support/box.js';
import { startIsland } from './island.js';

const BROKER = `import { createServer } from 'node:net';
createServer((client) => client.on('data', () => process.exit())).listen(process.argv[4].slice('unix:'.length));`;

test('names a swollen env file, 149 dead directories, a read-only live one and an orphaned broker', async (context) => {
  const box = new Box();
  const { sh, doctor } = startIsland(context, box);
  const root = join(box.home, '.claude/session-env');
  const [swollen, stuck] = [randomUUID(), randomUUID()];
  const swollenFile = box.write(
    join(root, swollen, 'sessionstart-hook-0.sh'),
    "export PLUGIN_SESSION='0123456789'\n".repeat(3980),
  );
  const stuckFile = box.write(join(root, stuck, 'sessionstart-hook-0.sh'), 'export KEPT=1\n');
  const transcript = box.write(`../home/.claude/projects/work/${stuck}.jsonl`, '{}\n');
  chmodSync(join(root, stuck), 0o555);
  for (let count = 0; count < 149; count++) mkdirSync(join(root, randomUUID()));
  const agent = Number((await sh('sleep 300 & echo $!')).stdout);
  box.write(`../home/.claude/sessions/${agent}.json`, JSON.stringify({ pid: agent, sessionId: stuck }));
  const socket = join(box.root, 'broker.sock');
  const serve = `node ${box.write('app-server-broker.mjs', BROKER)} serve --endpoint unix:${socket} --cwd $PWD`;
  const broker = Number((await sh(`CLAUDE_PID=99999 setsid ${serve} & echo $!`)).stdout);
  await until(() => existsSync(socket));
  expect(Math.round(statSync(swollenFile).size / 1024)).toBe(136);

  const before = await sh('berth doctor');
  expect(before.status).toBe(1);
  for (const named of [
    swollenFile,
    '149 dead session directories',
    `${join(root, stuck)} is read-only`,
    `pid ${broker}`,
    '4 problems',
  ]) {
    expect(before.stdout).toContain(named);
  }
  expect([readdirSync(root).length, statSync(swollenFile).size]).toEqual([151, 139_300]);
  expect((await sh('berth ps')).stdout).toMatch(new RegExp(` ${broker} orphan .* broker codex-plugin-cc`));

  const fixed = await doctor('--fix');
  expect(fixed).toMatchObject({ status: 1, failed: [], problems: [{ check: 'brokers', pids: [broker] }] });
  expect(fixed.of('suspects')).toMatchObject([{ level: 'ok' }]);
  expect((await sh(`kill -0 ${broker}`)).status).toBe(0);
  expect((await sh(/`(.*?)`/.exec(fixed.problems[0].remedy)[1])).status).toBe(0);

  expect(await doctor()).toMatchObject({ status: 0, ok: true, problems: [] });
  expect(
    readdirSync(root)
      .filter((name) => !name.startsWith('.'))
      .sort(),
  ).toEqual([swollen, stuck].sort());
  expect([stuckFile, transcript].map((file) => box.read(file))).toEqual(['export KEPT=1\n', '{}\n']);
  expect(statSync(join(root, stuck)).mode & 0o200).toBe(0o200);
  expect(box.read(swollenFile)).toBe("export PLUGIN_SESSION='0123456789'\n");
  expect((await sh(`kill -0 ${agent}`)).status).toBe(0);
  expect((await sh('berth log')).stdout).toContain('removed 149 dead session directories');
});

test('says when it cannot repair, and never writes through a link', async (context) => {
  const box = new Box();
  const { doctor } = startIsland(context, box);
  const text = 'export A=1\n'.repeat(13_000);
  const directory = join(box.home, '.claude/session-env', randomUUID());
  mkdirSync(directory, { recursive: true });
  symlinkSync(box.write('elsewhere.sh', text), join(directory, 'sessionstart-hook-0.sh'));
  chmodSync(join(box.home, '.claude'), 0o555);

  const { status, problems, fixed, failed } = await doctor('--fix');
  expect([status, fixed, failed.length]).toEqual([1, [], 1]);
  expect(problems).toMatchObject([
    { check: 'stuck-directory', fixable: false, remedy: expect.stringContaining('chmod u+rwx') },
    { check: 'env-files', fixable: false, remedy: expect.not.stringContaining('--fix') },
  ]);
  expect(box.read('elsewhere.sh')).toBe(text);
});
