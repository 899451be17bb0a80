import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { exportScript } from '../../src/agents/claude/exports.js';
import { forgetEnvironment, storeEnvironment } from '../../src/sessions/environment-file.js';
import { Box, need, PACKAGE, until, which } from '../support/box.js';

const system = vi.hoisted(() => ({ hasMemoryFiles: true }));
vi.mock('../../src/platform/memory-files.js', async (original) => {
  const real = await original<typeof import('../../src/platform/memory-files.js')>();
  return { memoryDirectory: () => (system.hasMemoryFiles ? real.memoryDirectory() : undefined) };
});

const VALUE = "it's\n$(touch X) \\ é";

async function session(hasMemoryFiles: boolean, agent = process.pid) {
  system.hasMemoryFiles = hasMemoryFiles;
  const box = new Box();
  // Longer than a socket's address can be.
  const state = box.path('s'.repeat(120));
  const id = `t${Math.random().toString(36).slice(2, 8)}`;
  const directory = join(state, 'sessions', id);
  mkdirSync(directory, { recursive: true });
  box.write(join(state, 'agents/1'), `${id}\n`);
  const base = { PATH: '/usr/bin:/bin', OLD: 'old' };
  const set = { PATH: '/login:/usr/bin:/bin', VALUE, GIVEN: 'rc', 'BASH_FUNC_f%%': '() { :; }' };
  await storeEnvironment(directory, exportScript({ set, unset: ['OLD'] }, base), agent);
  const env = { ...base, GIVEN: 'own', BERTH_STATE: state, CLAUDE_PID: '1', AI_AGENT: 'claude_agent' };
  let calls = 0;
  const call = async (command: string, snapshotPath = base.PATH, shell = 'sh') => {
    const snapshot = box.write(`snapshot-${++calls}`, `export PATH=${snapshotPath}\n`);
    const script = `source ${snapshot} 2>/dev/null || true && ${command} && pwd -P >| cwd`;
    const prefix = join(PACKAGE, 'integrations/claude/berth-prefix');
    const { stdout, stderr } = await box.run([...shell.split(' '), prefix, script], { env });
    return stdout + stderr;
  };
  return { box, directory, call };
}

test.for([
  ['a file in RAM', true],
  ['a helper', false],
])('the login environment reaches a call by way of %s', async ([, hasMemoryFiles]) => {
  const { box, directory, call } = await session(!!hasMemoryFiles);
  const entry = lstatSync(join(directory, 'variables'));
  expect(entry.isSymbolicLink() || entry.isSocket()).toBe(true);
  const show = 'printf "%s|" "$VALUE" "$GIVEN" "${OLD-gone}" "$PATH" "${BERTH_LOGIN_PATH-}"';
  const outputs = await Promise.all([1, 2, 3].map(() => call(show)));
  expect(new Set(outputs)).toEqual(new Set([`${VALUE}|own|gone|/login:/usr/bin:/bin||`]));
  expect(existsSync(box.path('X'))).toBe(false);

  forgetEnvironment(directory);
  if (entry.isSocket()) rmSync(directory, { recursive: true });
  expect(await call('echo "[$VALUE]"')).toBe('[]\n');
  await until(async () => !(await box.run(['sh', '-c', 'readlink /proc/[0-9]*/cwd'])).stdout.includes(directory));
});

test("a plugin's directory stays at the end of PATH, and a PATH from the settings in front", async () => {
  const { call, directory } = await session(true);
  expect(await call('echo $PATH', '/usr/bin:/bin:/plugin')).toBe('/login:/usr/bin:/bin:/plugin\n');
  expect(await call('echo $PATH', '/settings')).toBe('/settings:/login:/usr/bin:/bin\n');
  forgetEnvironment(directory);
});

test.for(['dash', 'bash --posix', 'busybox sh'])('the prefix works under %s', async (shell, context) => {
  need(context, which(shell.split(' ')[0]), shell);
  const { box, call, directory } = await session(true);
  expect(await call('echo "$VALUE"', undefined, shell)).toBe(`${VALUE}\n`);
  forgetEnvironment(directory);

  await box.berth(['setup', 'claude']);
  const installed = join(box.home, '.local/share/berth/claude/berth-prefix');
  // Berth can write nothing here, and so has no file to source.
  const env = { BERTH_HOME: box.write('a-file', '') };
  expect(await box.run([installed, 'echo ran'], { env })).toMatchObject({
    stdout: 'ran\n',
    stderr: '',
  });
  expect(readdirSync(box.cwd)).not.toContain('X');
});

test('the file of a session whose end nobody saw goes when the next is stored', async () => {
  const live = await session(true);
  const ended = await session(true, spawnSync('true').pid);
  await session(true, spawnSync('true').pid);
  expect([live, ended].map(({ directory }) => existsSync(join(directory, 'variables')))).toEqual([true, false]);
  forgetEnvironment(live.directory);
});

test('a prefix that is out of date is renewed when Berth next runs, and undo still removes it', async () => {
  const box = new Box();
  await box.berth(['setup', 'claude']);
  const installed = join(box.home, '.local/share/berth/claude/berth-prefix');
  const current = readFileSync(installed);
  rmSync(`${installed}.route`);
  box.write(installed, '#!/bin/sh\n# Written by berth setup\n');
  await box.berth(['run', '--no-env', '--agent', 'claude', 'true']);
  expect(readFileSync(installed).equals(current)).toBe(true);
  expect((await box.run([installed, 'echo ran'])).stdout).toBe('ran\n');
  await box.berth(['setup', 'claude', '--undo']);
  expect(existsSync(join(box.home, '.local/share/berth'))).toBe(false);
});
