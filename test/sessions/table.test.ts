import { copyFileSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Escalation } from '../../src/engine/escalation.js';
import { matchSpare } from '../../src/engine/spare.js';
import { SPARE_LIST } from '../../src/engine/spare-list.js';
import { ProcessTable } from '../../src/engine/table.js';
import { systemClock } from '../../src/system/clock.js';
import { processes } from '../../src/system/processes.js';
import { Box, dispose, need, until, which } from '../support/box.js';

test("a headless browser that is read in the middle of an exec is never taken for the user's", async () => {
  const box = new Box();
  copyFileSync(which('sh'), box.path('chromium'));
  box.write('loop.sh', 'for n in $(seq 400); do ./chromium -c "exec sleep 0" --headless; done');
  const loop = box.start(['sh', 'loop.sh']);
  let running = true;
  void loop.done.then(() => {
    running = false;
  });
  const table = new ProcessTable({ source: processes, clock: systemClock, variables: [] });
  const since = processes.stat(loop.pid).start;
  const labels = new Set();
  for (; running; await yieldTurn()) {
    for (const process of table.scan({ since, reread: () => false }).values()) {
      if (process.ppid === loop.pid && process.name === 'chromium') labels.add(matchSpare(process, SPARE_LIST)?.label);
    }
  }
  expect([...labels]).toEqual([undefined]);
});

test('a process whose arguments never show and its child get no signal at first, and it is then judged by its name', async (context) => {
  need(context, process.platform === 'linux', 'Linux, which names a process after its file');
  const box = new Box();
  copyFileSync(which('cat'), box.path('chromium'));
  const child = box.start([
    'perl',
    '-e',
    'fork or exec "sh", "-c", "echo \\$\\$ >tab; exec sleep 300"; exec { "./chromium" } ""',
  ]);
  const tab = processes.stat(await box.pid('tab'));
  await until(() => processes.stat(child.pid).name === 'chromium');
  const table = new ProcessTable({ source: processes, clock: systemClock, variables: [] });
  const read = () => table.scan({ since: 0, reread: () => false }).get(child.pid);

  const first = read();
  const escalation = new Escalation(0, 0);
  const targets = [first, tab].map((one) => ({ process: one, relays: false }));
  expect([escalation.plan(targets, 0), escalation.plan(targets, 1)]).toEqual([[], []]);
  expect(escalation.isOver(targets, 1)).toBe(false);
  expect([escalation.signalled.size, matchSpare(first, SPARE_LIST)]).toEqual([0, undefined]);
  expect(await until(() => matchSpare(read(), SPARE_LIST)?.label)).toBe('browser');
  dispose(tab.pid);
  child.stdin.end();
  expect((await child.done).status).toBe(0);
});

test('completing a scan reads a settled process anew, and finds no newcomer', async () => {
  const box = new Box();
  const child = box.start(['sh', '-c', 'read -r _; exec sh -c "read -r _" changed']);
  await until(() => processes.argv(child.pid)[0] === 'sh');
  // By this clock the process is old enough for its details to be taken as settled.
  const clock = { ...systemClock, now: () => Date.now() + 5000 };
  const table = new ProcessTable({ source: processes, clock, variables: [] });
  const scan = () => table.scan({ since: 0, reread: () => true });
  scan();
  child.stdin.write('\n');
  await until(() => processes.argv(child.pid).at(-1) === 'changed');
  expect(scan().get(child.pid).argv.at(-1)).not.toBe('changed');

  const newcomer = box.start(['cat']);
  const completed = table.complete([child.pid, newcomer.pid]);
  expect([completed.get(child.pid).argv.at(-1), completed.has(newcomer.pid)]).toEqual(['changed', false]);
  for (const one of [child, newcomer]) one.stdin.end();
  await Promise.all([child.done, newcomer.done]);
});
