import assert from 'node:assert/strict';
import { copyFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { Box, NODE } from './box.mjs';

test('NODE_OPTIONS reaches the agent through the launcher, and not Berth', async (t) => {
  const box = new Box(t);
  box.write('bin/claude.cmd', '@echo %BERTH_SESSION% %NODE_OPTIONS%\r\n');
  box.env.Path = `${box.path('bin')};${box.env.Path}`;
  await box.berth('setup', 'claude');
  box.env.Path = `${box.path('home/.local/share/berth/bin')};${box.env.Path}`;
  box.env.NODE_OPTIONS = '--require "gone away"';
  const { stdout, stderr } = await box.start(['cmd', '/d', '/c', 'claude']).done;
  delete box.env.NODE_OPTIONS;
  assert.match(stdout.trim(), /^\w{7} --require "gone away"$/, stderr);
});

test("Codex's terminal UI is kept out of its daemon, if its help lists the flag", async (t) => {
  const box = new Box(t);
  const script = `console.log(process.argv[2] === '--help' ? process.env.HELP : JSON.stringify(process.argv.slice(2)))`;
  box.write('bin/codex.js', script);
  box.write('bin/codex.cmd', `@"${NODE}" "%~dp0codex.js" %*\r\n`);
  box.env.Path = `${box.path('bin')};${box.env.Path}`;
  box.env.HELP = '--no-daemon';
  const received = async (...args) => JSON.parse((await box.berth('run', 'codex', ...args)).stdout);
  assert.deepEqual(await received('a b'), ['--no-daemon', 'a b']);
  assert.deepEqual(await received('exec', 'a b'), ['exec', 'a b']);

  box.env.HELP = 'Runs in a shared daemon';
  const { stdout, stderr } = await box.berth('run', 'codex', 'a b');
  assert.deepEqual(JSON.parse(stdout), ['a b']);
  assert.match(stderr, /does not list --no-daemon/);
});

test('a prompt of several lines arrives whole, and with a warm supervisor the launcher needs no Node', async (t) => {
  const box = new Box(t);
  // Node plays the agent, so its first argument is a script.
  copyFileSync(NODE, box.write('bin/pi.exe', ''));
  box.env.Path = `${box.path('bin')};${box.env.Path}`;
  await box.berth('setup', 'pi');
  await box.berth('run', NODE, '-e', '0');
  const launcher = box.path('home/.local/share/berth/bin/pi');
  box.write(`${launcher}.berth`, box.read(`${launcher}.berth`).replace(/^command=.*berth\.cjs"$/m, 'command=gone.cjs'));
  const script = box.write(
    'echo.js',
    'console.log(JSON.stringify([process.env.BERTH_SESSION, ...process.argv.slice(2)]))',
  );
  const args = ['one\ntwo "é" %PATH%\r\nthree', '--later-flag'];
  const { stdout, stderr } = await box.start([`${launcher}.exe`, script, ...args]).done;
  const [session, ...received] = JSON.parse(stdout);
  assert.deepEqual([received, stderr], [args, '']);
  assert.match(session, /^\w{7}$/);
});

test('where its script is missing, a hook of Claude Code does nothing and says nothing', async (t) => {
  const box = new Box(t);
  await box.berth('setup', 'claude');
  rmSync(box.path('home/.local/share/berth'), { recursive: true });
  const { command, args } = JSON.parse(box.read('home/.claude/settings.json')).hooks.SessionStart[0].hooks[0];
  assert.deepEqual(await box.start([command, ...args]).done, { stdout: '', stderr: '', status: 0 });
});
