import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { shellShim } from '../../src/agents/claude/own-shell.js';
import { changeStatements } from '../../src/env/statements.js';
import { forgetEnvironment, storeEnvironment } from '../../src/sessions/environment-file.js';
import { encodeFields } from '../../src/system/helper-fields.js';
import { shellQuote } from '../../src/system/printable.js';
import { SHIPPED } from '../native/rig.js';
import { Box, until } from '../support/box.js';

const system = vi.hoisted(() => ({ hasMemoryFiles: true }));
vi.mock('../../src/system/host.js', async (original) => {
  const real = await original<typeof import('../../src/system/host.js')>();
  return { ...real, memoryDirectory: () => (system.hasMemoryFiles ? real.memoryDirectory?.() : undefined) };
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
  const set = { VALUE, GIVEN: 'rc', 'BASH_FUNC_f%%': '() { :; }' };
  const statements = changeStatements({ set: { ...set, PATH: `/login:${base.PATH}` }, unset: ['OLD'] }, base);
  await storeEnvironment(directory, statements, agent);
  const shell = box.write('bash', readFileSync(SHIPPED), 0o755);
  box.write('bash.berth', encodeFields(shellShim('bash').fields));
  const env = { ...base, GIVEN: 'own', BERTH_STATE: state, CLAUDE_PID: '1' };
  let calls = 0;
  const call = async (command: string, snapshotPath = base.PATH) => {
    const snapshot = box.write(`snapshot-${++calls}`, `export PATH=${snapshotPath}\n`);
    const script = `source ${snapshot} 2>/dev/null || true && : && eval ${shellQuote(command)} && pwd -P >| cwd`;
    const { stdout, stderr } = await box.run([shell, '-c', script], { env });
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

test("the model's command is never edited, even where it looks like Claude Code's preamble", async () => {
  const { box, call, directory } = await session(true);
  const text = 'a || true && b && { \\builtin unalias -- c';
  expect(await call(`echo '${text}'`)).toBe(`${text}\n`);
  const bare = `: && eval "echo '${text}'" && pwd -P >| cwd`;
  expect((await box.run([box.path('bash'), '-c', bare])).stdout).toBe(`${text}\n`);
  forgetEnvironment(directory);
});

test('the installed shell runs a call where Berth can write nothing', async () => {
  const box = new Box();
  await box.berth(['setup', 'claude']);
  const argv = [join(box.home, '.local/share/berth/claude/bash'), '-c', 'echo ran && pwd -P >| cwd'];
  const env = { BERTH_HOME: box.write('a-file', '') };
  expect(await box.run(argv, { env })).toMatchObject({ stdout: 'ran\n', stderr: '' });
});

test('the file of a session whose end nobody saw goes when the next is stored', async () => {
  const live = await session(true);
  const ended = await session(true, spawnSync('true').pid);
  await session(true, spawnSync('true').pid);
  expect([live, ended].map(({ directory }) => existsSync(join(directory, 'variables')))).toEqual([true, false]);
  forgetEnvironment(live.directory);
});
