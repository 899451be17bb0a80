import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { claude } from '../../../src/agents/claude/adapter.js';
import { codex } from '../../../src/agents/codex/adapter.js';
import { budgetBeforeYield, holdBudget } from '../../../src/guards/turns/forecast.js';
import { History } from '../../../src/guards/turns/history.js';
import { Box } from '../../support/box.js';

const run = (peak: number, isWhole = true) => ({ peak, durationMs: 1000, isWhole });

test('a version 1 history opens whole', () => {
  const sample = readFileSync(new URL('../../formats/v1/history.json', import.meta.url));
  const history = new History(new Box().write('history.json', sample));
  expect(history.find('/home/ada/app', 'npm test 2>&1 | tail -n 20')).toEqual({
    peak: 900_000_000,
    durationMs: 42_000,
  });
  expect(history.find('/home/ada/other', 'npm test')).toBeUndefined();
});

test('the highest of the last three runs is expected, and a failed run lowers nothing', () => {
  const history = new History(new Box().path('history.json'));
  const expected = [run(900), run(1, false), run(100), run(200), run(300), run(500, false)].map((one) => {
    history.learn('/w', 'make', one);
    return history.find('/w', 'make').peak;
  });
  expect(expected).toEqual([900, 900, 900, 900, 300, 500]);
});

test('each store has its own salt, and drops the command that ran longest ago', () => {
  const box = new Box();
  for (const name of ['a', 'b']) new History(box.path(name)).learn('/w', 'make', run(5));
  const [a, b] = ['a', 'b'].map((name) => JSON.parse(box.read(name)));
  expect(a.commands[0].command).not.toBe(b.commands[0].command);
  const others = Array.from({ length: 999 }, (_, index) => ({ ...a.commands[0], command: `other ${index}` }));
  const history = new History(box.write('a', JSON.stringify({ ...a, commands: [...a.commands, ...others] })));
  expect(history.find('/w', 'make')).toBeDefined();
  history.learn('/w', 'tsc', run(5));
  expect(history.find('/w', 'make')).toBeUndefined();
  expect(JSON.parse(box.read('a')).commands).toHaveLength(1000);
});

test("a corrupt history is replaced, and a newer release's is left alone", () => {
  const box = new Box();
  for (const [name, text] of Object.entries({ corrupt: '{"version":1,"sa', newer: '{"version":2}' })) {
    const history = new History(box.write(name, text));
    history.learn('/w', 'make', run(5));
    expect(history.find('/w', 'make').peak).toBe(5);
  }
  expect(new History(box.path('corrupt')).largest('/w')).toBe(5);
  expect(box.read('newer')).toBe('{"version":2}');
});

test("a hold leaves the command time to run within its agent's time-out", () => {
  const strict = claude.callTimeoutMs({ CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' });
  const budget = (timeoutMs, durationMs = 0) => holdBudget(300_000, timeoutMs, { peak: 1, durationMs });
  expect([budget(undefined), budget(claude.callTimeoutMs({})), budget(strict)]).toEqual([300_000, 300_000, 60_000]);
  expect([budget(strict, 80_000), budget(strict, 110_000)]).toEqual([20_000, 0]);
});

test('under Codex, a short command is held only for so long that it still ends before the model gets the call back', () => {
  const budget = (durationMs) => budgetBeforeYield(codex.callYieldMs, { peak: 1, durationMs });
  expect([1000, 6000, 9000, 60_000].map(budget)).toEqual([5000, 2500, 0, Number.POSITIVE_INFINITY]);
  expect(budgetBeforeYield(claude.callYieldMs, { peak: 1, durationMs: 1000 })).toBe(Number.POSITIVE_INFINITY);
});

test('what a command asks of the CPU outlasts the supervisor, and a run that failed early takes nothing from it', () => {
  const path = new Box().path('history.json');
  const cpu = { ms: 8000, cores: 3.5, hasSucceeded: true, leavesProcesses: false };
  const history = new History(path);
  history.learn('/w', 'make', { ...run(0), cpu });
  history.learn('/w', 'make', { ...run(0, false), cpu: { ...cpu, ms: 50, cores: 1, hasSucceeded: false } });
  expect(new History(path).find('/w', 'make').cpu).toEqual(cpu);
  expect([history.widest('/w'), history.widest('/other')]).toEqual([3.5, 0]);
  // A build daemon is started only by the run that finds none.
  history.learn('/w', 'make', { ...run(0), cpu: { ...cpu, leavesProcesses: true } });
  history.learn('/w', 'make', { ...run(0), cpu });
  expect(history.find('/w', 'make').cpu.leavesProcesses).toBe(true);
});
