// `berth keep` does what it says, or refuses and changes nothing.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { alive, Box, dispose, need, until, which } from '../../support/box.js';
import { awaitFiles, killAll, scenarioBox, sleeper, startSession } from '../../support/scenario.js';

const WAYS = {
  'in a terminal': (box: Box, line: string) => box.run(['sh', '-c', line]),
  'in a call': (box: Box, line: string) => box.berth(['run', '--no-env', 'sh', '-c', '"$BERTH_SHELL" -c "$0"', line]),
};

function storedText(box: Box): string {
  const paths = readdirSync(box.berthHome, { recursive: true }).map((name) => join(box.berthHome, name));
  return paths
    .flatMap((path) => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'latin1') : []))
    .join();
}

test.for(Object.keys(WAYS))('%s, input is read, a pipe is fed, and /dev/null gets its output', async (way) => {
  const box = new Box();
  box.write('m.sql', 'from a file\n');
  box.write('token.sh', 'echo "tok$((6 * 7))en"; echo "tok$((6 * 7))en" >&2; echo $$ >printed');
  const { status, stderr } = await WAYS[way](
    box,
    `berth keep -- cp /dev/stdin file <m.sql && echo from a pipe | berth keep -- dd of=pipe &&
     berth keep -- seq 1000000 | gzip >dump.gz && berth keep -- sh token.sh >/dev/null 2>&1`,
  );
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/cp \(pid \d+\) has run to its end/);
  expect([box.read('file'), box.read('pipe')]).toEqual(['from a file\n', 'from a pipe\n']);
  expect(gunzipSync(readFileSync(box.path('dump.gz'))).toString()).toMatch(/^1\n2\n[\d\n]*\n1000000\n$/);
  await box.pid('printed');
  expect(storedText(box)).not.toContain('tok42en');
});

test.for(Object.keys(WAYS))(
  '%s, whoever collects the output of `berth keep` does not wait for the command',
  async (way) => {
    const box = new Box();
    box.write('server.sh', 'echo up; echo $$ >server; exec sleep 300');
    onTestFinished(() => killAll(box, ['server']));
    const { stdout } = await WAYS[way](box, 'said=$(berth keep --name web -- sh server.sh 2>&1); echo "$said"');
    expect(stdout).toContain('kept process');
    expect((await box.berth(['logs', 'web'])).stdout).toBe('up\n');
  },
);

test('in a sandbox with pids of its own it refuses, and says whom to ask', async (context) => {
  const box = new Box();
  const sandbox = 'bwrap --dev-bind / / --unshare-pid --proc /proc --die-with-parent';
  need(context, which('bwrap') && (await box.run(['sh', '-c', `${sandbox} true`])).status === 0, 'bubblewrap');
  for (const way of Object.values(WAYS)) {
    const { status, stderr } = await way(box, `${sandbox} berth keep -- touch ran`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/nothing was started or kept.*Tell the user/)]);
  }
  expect(readdirSync(box.cwd)).toEqual([]);
});

test('a refusal changes nothing: not a name, and not the other targets', async () => {
  const box = scenarioBox('native', '[cleanup]\nspare = ["manager"]\n');
  box.write('../bin/manager', '#!/bin/sh\necho $$ >manager; sleep 300; :', 0o755);
  await (await startSession(box, `setsid manager >/dev/null 2>&1 & ${awaitFiles('manager')}`)).end();
  const session = await startSession(box, `${sleeper('own')} & ${awaitFiles('own')}`);
  const [manager, own] = [await box.pid('manager'), await box.pid('own')];
  onTestFinished(() => dispose(manager));
  expect((await box.berth(['keep', String(manager), '--name', 'x', '--until', '1h'])).status).toBe(1);
  expect((await box.berth(['keep', String(own), String(session.pid)])).status).toBe(1);
  expect((await box.json(['ps'])).kept.map(({ name }) => name)).toEqual(['manager']);
  await session.end();
  expect(alive(own)).toBe(false);
});

test('many pids are kept in one request, each once', async () => {
  const box = scenarioBox('native');
  const session = await startSession(box, 'for _ in $(seq 60); do sleep 300 & echo $! >>pids; done >/dev/null 2>&1');
  const pids = box.read('pids').trim().split('\n');
  onTestFinished(() => pids.map(Number).forEach(dispose));
  expect((await box.berth(['keep', ...pids, pids[0]])).stderr.match(/stays: kept on request/g)).toHaveLength(61);
  await session.end();
  await until(async () => (await box.json(['ps'])).kept.length === 60);
  expect(pids.map(Number).filter(alive)).toHaveLength(60);
});
