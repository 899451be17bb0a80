import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, BERTH, type Box, CHECKOUT, until } from '../support/box.js';
import { killAll, living, startSession } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { copyPackage, machine, treeOf } from './machine.js';

const SETTINGS = '\ufeff{\r\n\t"model": "m"\r\n}';

/** A home with settings and an rc file, and with the usual programs on PATH. */
function usedMachine() {
  const made = machine();
  const { box, tools, settings } = made;
  box.env.PATH = `${box.root}/bin:${tools}:${process.env.PATH}`;
  box.write(settings, SETTINGS);
  box.write(join(box.home, '.bashrc'), 'A=1');
  return { ...made, before: treeOf(box.home) };
}

const supervisorOf = async (box: Box): Promise<number> => (await box.json(['daemon', 'status'])).pid;

test('it undoes every config directory, stops the supervisor and idle brokers, and leaves what is kept', async () => {
  const { box, setup, before } = usedMachine();
  box.config('# mine\n');
  await setup('claude', 'codex', 'opencode', 'pi', 'gemini', '--path');
  await box.berth(['setup', 'claude'], { env: { CLAUDE_CONFIG_DIR: join(box.home, 'work/claude') } });
  await box.berth(['keep', '--name', 'db', '--', 'sh', '-c', 'echo $$ >kept; exec sleep 300']);
  const server = join(CHECKOUT, 'test/daemons/brokers/server.cjs');
  await box.berth(['broker', 'ensure', 'idle', '--', 'node', server], { env: { STARTS: 'broker' } });
  const supervisor = await supervisorOf(box);
  await until(async () => (await box.json(['ps'])).brokers[0].clients === 0);

  const { status, stdout } = await box.berth(['uninstall', '--yes']);
  expect({ status, stdout }).toEqual({
    status: 0,
    stdout: expect.stringContaining(`pid ${await box.pid('kept')}: db`),
  });
  expect(stdout).toMatch(/Your config stays.*To remove the log.*To remove the package, run: npm rm -g/s);
  expect(treeOf(box.home)).toEqual(before);
  expect([alive(supervisor), await living(box, ['kept', 'broker'])]).toEqual([false, ['kept']]);

  for (const [, folder] of stdout.matchAll(/delete (.*)/g)) rmSync(folder, { recursive: true });
  expect(readdirSync(box.berthHome)).toEqual(['config.toml']);
  expect(box.read(join(box.berthHome, 'config.toml'))).toBe('# mine\n');
  expect(await box.json(['uninstall', '--yes'])).toMatchObject({ complete: true, changes: [] });
  await killAll(box, ['kept']);
});

test('a running session keeps its calls and its clean-up, and a second run finishes', async () => {
  const { box, setup, settings, launcher, before } = usedMachine();
  await setup('claude', '--path');
  const shell = JSON.parse(box.read(settings).slice(1)).env.CLAUDE_CODE_SHELL;
  const session = await startSession(box);
  const first = await box.berth(['uninstall', '--yes']);
  expect(first).toMatchObject({ status: 1, stdout: expect.stringContaining(`pid ${session.pid} in ${box.cwd}`) });
  expect([box.read(settings), existsSync(launcher)]).toEqual([SETTINGS, false]);

  session.send(
    `${shell} -c 'echo shell'; "$BERTH_SHELL" -c 'echo call=$BERTH_CALL; sleep 300 >&- 2>&- & echo $! >left'`,
  );
  expect((await session.end()).stdout).toMatch(/^shell\ncall=\d+\n$/);
  expect((await box.berth(['uninstall', '--yes'])).status).toBe(0);
  expect(await living(box, ['left'])).toEqual([]);
  expect([treeOf(box.home), existsSync(join(box.berthHome, 'helper'))]).toEqual([before, false]);
});

test('settings that cannot be changed keep the scripts that they name, and a hung supervisor holds up nothing', async () => {
  const { box, setup, settings, shared, before } = usedMachine();
  await setup('claude');
  chmodSync(settings, 0o444);
  expect(await box.json(['uninstall', '--yes'])).toMatchObject({ complete: false, obstacles: [{ file: settings }] });
  expect((await box.run([join(shared, 'claude/bash'), '-c', 'echo works'])).stdout).toBe('works\n');
  chmodSync(settings, 0o644);
  await box.berth(['ps']);
  process.kill(await supervisorOf(box), 'SIGSTOP');
  await box.berth(['uninstall', '--yes']);
  expect(await supervisorOf(box)).toBe(null);
  expect(treeOf(box.home)).toEqual(before);
});

test('nothing changes without a yes, and lost receipts do not stop it', async (context) => {
  const { box, setup, settings, shared } = usedMachine();
  await setup('claude', '--path');
  rmSync(join(shared, 'receipts'), { recursive: true });
  const installed = treeOf(box.home);
  expect(await box.berth(['uninstall'], { input: 'y\n' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect((await box.berth(['uninstall', '--yes', '--dry-run'])).stdout).toContain(`would edit ${settings}`);
  for (const [answer, status] of [
    ['n', 1],
    ['y', 0],
  ] as const) {
    expect(treeOf(box.home)).toEqual(installed);
    const terminal = new Terminal(context, box, [process.execPath, BERTH, 'uninstall']);
    await terminal.see('[y/N]');
    terminal.press(answer, 'Enter');
    expect(await terminal.exited()).toBe(status);
  }
  expect([JSON.parse(box.read(settings).slice(1)), existsSync(shared)]).toEqual([{ model: 'm' }, false]);
  expect(box.read(join(box.home, '.bashrc'))).toBe('A=1\n');
});

test('after the package is removed, the command in the message removes the rest', async () => {
  const { box, launcher, shared, tools, before } = usedMachine();
  await box.run(['node', copyPackage(box.path('package')), 'setup', 'claude', 'pi', '--path']);
  await box.run([launcher]);
  const supervisor = await supervisorOf(box);
  rmSync(box.path('package'), { recursive: true });
  const [, command] = /remove the rest of Berth with: (.*)/.exec(
    (await box.run([join(shared, 'bin/berth'), 'ps'], { env: { PATH: tools } })).stderr,
  );

  // A Claude Code that started since has no session, and still needs its shell.
  const record = box.write(join(box.home, '.claude/sessions/1.json'), `{"pid": ${process.pid}}`);
  expect(await box.run(['sh', '-c', `${command} --yes`])).toMatchObject({ status: 1, stderr: '' });
  expect(existsSync(join(shared, 'claude/bash'))).toBe(true);
  rmSync(join(record, '..'), { recursive: true });

  // On macOS, any use of the system's back end would fail, since that went with the package.
  const asMac = box.write('mac.cjs', `Object.defineProperty(process, 'platform', { value: 'darwin' });`);
  const dryRun = await box.run(['node', '-r', asMac, join(shared, 'uninstall.cjs'), '--dry-run']);
  expect(dryRun).toMatchObject({ status: 0, stderr: '' });

  expect(await box.run(['sh', '-c', `${command} --yes`])).toMatchObject({ status: 0, stderr: '' });
  expect(treeOf(box.home)).toEqual(before);
  await until(() => !alive(supervisor));
});
