import { expect, test } from 'vitest';
import { AlertBoard } from '../../src/alerts/board.js';
import { Notifier } from '../../src/alerts/notifier.js';
import { alertsFile } from '../../src/alerts/stored.js';
import { alive, Box, until } from '../support/box.js';

const cause = (key: string, message = 'it spins') => ({
  kind: 'spinning',
  key,
  session: 's',
  message,
  remedy: 'Stop it.',
});

function boardIn(box: Box, realm = 'this boot') {
  const [logged, announced] = [[], []];
  const board = new AlertBoard({
    ...{ file: alertsFile(box.cwd), realm, workspaceOf: () => '/shop' },
    log: ({ event }) => logged.push(event),
    announce: (current) => announced.push(current),
  });
  return { board, logged, announced };
}

test('an alert begins once, follows its cause, and ends only by the word of its own source', () => {
  const { board, logged, announced } = boardIn(new Box());
  expect(board.replace('guards', [cause('a')])).toEqual([cause('a')]);
  const [first] = board.all;
  expect(board.replace('guards', [cause('a', 'it still spins')])).toEqual([]);
  board.replace('prompts', []);
  expect(board.all).toEqual([{ ...first, workspace: '/shop', message: 'it still spins' }]);
  board.replace('guards', []);
  expect([board.all, logged, announced.map((current) => current())]).toEqual([
    [],
    ['alert', 'alert-ended'],
    [undefined],
  ]);
});

test('the next supervisor announces no alert again, unless the machine has restarted', () => {
  const box = new Box();
  boardIn(box).board.replace('guards', [cause('a'), cause('b')]);
  const next = boardIn(box);
  expect(next.board.all).toEqual([]);
  expect(next.board.replace('guards', [cause('a')])).toEqual([]);
  expect([next.board.all.length, next.logged]).toEqual([1, ['alert-ended']]);
  expect(boardIn(box, 'next boot').board.replace('guards', [cause('a')])).toHaveLength(1);
});

/** `pass` runs what has been put off by that many milliseconds. */
function notifierIn(box: Box, settings) {
  let timers = [];
  const problems = [];
  const notifier = new Notifier({
    settingsFor: () => ({ command: [], desktop: false, on: ['spinning'], ...settings }),
    variables: () => ({ PATH: box.env.PATH, HOME: box.cwd }),
    logProblem: (message) => problems.push(message),
    later: (ms, work) => timers.push({ ms, work }),
  });
  const pass = (ms: number) => {
    const due = timers.filter((timer) => timer.ms === ms);
    timers = timers.filter((timer) => timer.ms !== ms);
    for (const { work } of due) work();
    return due.length;
  };
  return { notifier, problems, pass };
}

test('a flood of alerts is announced ten at a time, without those that ended meanwhile or are not wanted', async () => {
  const box = new Box();
  const { notifier, pass } = notifierIn(box, { command: ['sh', '-c', 'cat >>~/heard'] });
  const alerts = Array.from({ length: 14 }, (_, at) => cause(`${at}`, `${at}`));
  alerts[0].kind = 'disk';
  for (const at of alerts.keys()) notifier.announce(() => alerts[at]);
  const heard = () =>
    box
      .read('heard')
      .trim()
      .split('\n')
      .map((line) => Number(JSON.parse(line).message));
  pass(0);
  alerts[12] = undefined;
  expect(pass(30_000)).toBe(10);
  await until(() => heard().length === 12);
  expect(heard().sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13]);
});

test('a command that hangs is stopped with its children, and a failure is logged once, without arguments', async () => {
  const box = new Box();
  box.write('hang', '#!/bin/sh\nsleep 300 & echo $! >~/child; wait', 0o755);
  const hanging = notifierIn(box, { command: ['~/hang', 'hunter2'] });
  hanging.notifier.announce(() => cause('a'));
  hanging.pass(0);
  const child = await box.pid('child');
  hanging.pass(10_000);
  await until(() => !alive(child) && hanging.problems.length);
  expect(hanging.problems).toEqual(['notify.command: hang did not finish in 10s, and was stopped']);

  const missing = notifierIn(box, { command: ['no-such-program'] });
  for (const key of 'ab') missing.notifier.announce(() => cause(key));
  missing.pass(0);
  await until(() => missing.problems.length);
  expect(missing.problems).toEqual([expect.stringContaining('no-such-program could not be started (ENOENT)')]);
});
