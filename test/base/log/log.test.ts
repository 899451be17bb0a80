import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { logEvent, logFiles, readLog } from '../../../src/base/log/events.js';
import { Box, until } from '../../support/box.js';

test('the log is bounded, and a flood of calls does not push out a stop', () => {
  const { cwd } = new Box();
  logEvent(cwd, { event: 'stopped', message: 'the one' });
  for (let index = 0; index < 3000; index++) logEvent(cwd, { event: 'call', message: `${index}`.padEnd(400) });
  for (const file of logFiles(cwd, 'calls')) expect(statSync(file).size).toBeLessThan(257 * 1024);
  expect(readLog(cwd, 'calls').at(-1).message.trim()).toBe('2999');
  expect(readLog(cwd, 'events').map(({ message }) => message)).toEqual(['the one']);
});

test('a torn entry costs only itself', () => {
  const { cwd } = new Box();
  appendFileSync(logFiles(cwd, 'events')[1], 'null\n{"v":1,"time":"20');
  logEvent(cwd, { event: 'stopped', message: 'whole' });
  expect(readLog(cwd, 'events').map(({ message }) => message)).toEqual(['whole']);
});

test('`berth log -f` prints the past, then what comes', async () => {
  const box = new Box();
  const { state } = await box.json(['daemon', 'status']);
  mkdirSync(state, { recursive: true });
  logEvent(state, { event: 'stopped', message: 'before' });
  const { output } = box.start(['berth', 'log', '-f']);
  await until(() => output.stdout.includes('before'));
  logEvent(state, { event: 'stopped', message: 'after' });
  await until(() => output.stdout.includes('after'));
  expect(output.stdout).toMatch(/^[^\n]*before\n[^\n]*after\n$/);
});
