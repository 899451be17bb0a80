import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { type Box, need, until, which } from '../support/box.js';
import { copyPackage, machine } from './machine.js';

const COMMENTED = '{/*c*/"model":"m"}';

test('a bare setup finds the agent, a second changes nothing, and undo leaves no trace', async () => {
  const { box, setup, settings, shared } = machine();
  const first = await setup();
  expect(first).toMatchObject({ status: 0, stdout: expect.stringContaining(`export PATH=${shared}/bin:"$PATH"`) });
  expect(readdirSync(join(shared, 'bin'))).toEqual(['berth', 'claude', 'claude.berth']);
  expect(first.stdout).toContain('Berth is set up for claude. One thing is left to do:\n  Run `berth setup --path`');
  const { mtimeMs } = statSync(settings);
  expect((await setup()).stdout).toContain('claude: already set up');
  expect(statSync(settings).mtimeMs).toBe(mtimeMs);
  expect((await setup('--undo')).status).toBe(0);
  expect(readdirSync(box.home)).toEqual([]);
  expect((await setup('--undo')).stdout).toBe('No agent is set up.\n');
});

test('a dry run shows the diff without keys, and writes nothing', async () => {
  const { box, setup, settings, shared } = machine();
  const before = '{\n  "env": {\n    "API_KEY": "sentinel"\n  }\n}\n';
  box.write(settings, before);
  const { stdout } = await setup('claude', '--dry-run');
  expect(stdout).toMatch(/^\+ {4}"CLAUDE_CODE_SHELL": /m);
  expect(stdout).toMatch(/^-.*"API_KEY": "\*\*\*"$/m);
  expect([box.read(settings), existsSync(shared)]).toEqual([before, false]);
});

test.each([
  ['symbolic', symlinkSync],
  ['hard', linkSync],
])('comments, the mode and a %s link are kept, and undo restores the bytes', async (_, link) => {
  const { box, setup, settings } = machine();
  const real = box.write('dotfiles/settings.json', `\ufeff${COMMENTED}\r\n`, 0o640);
  box.write(join(box.home, '.claude/other'), '');
  link(real, settings);
  const { ino } = lstatSync(settings);
  await setup('claude');
  expect(box.read(real)).toMatch(/^\ufeff\{\/\*c\*\/"model":"m".*SessionStart/);
  await setup('claude', '--undo');
  expect(box.read(real)).toBe(`\ufeff${COMMENTED}\r\n`);
  expect([lstatSync(settings).ino, statSync(real).mode & 0o777]).toEqual([ino, 0o640]);
});

test.each([
  ['{"model": "m", "env": {', 0o644, 'is not valid JSON (line 1'],
  ['[]', 0o644, 'does not hold a JSON object'],
  ['{"hooks": []}', 0o644, 'has a "hooks" that is not an object'],
  [Buffer.from('{}', 'utf16le').toString(), 0o644, 'is not UTF-8 text'],
  ['{}', 0o444, 'is read-only'],
])('%j with mode %i is left alone, with a snippet that works', async (text, mode, reason) => {
  const { box, setup, settings } = machine();
  box.write(settings, text, mode);
  const { status, stdout, stderr } = await setup('claude');
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(`${settings} ${reason}`) });
  expect(box.read(settings)).toBe(text);

  chmodSync(settings, 0o644);
  box.write(settings, /^\{.*^\}/ms.exec(stdout)[0]);
  expect((await setup('claude')).stdout).toContain('already set up');
  await setup('claude', '--undo');
  expect(JSON.parse(box.read(settings))).toEqual({});
});

test('each CLAUDE_CONFIG_DIR is set up and undone alone, and the scripts stay while one needs them', async () => {
  const { box, settings, launcher } = machine();
  const inConfig = (name: string, ...args: string[]) =>
    box.berth(['setup', 'claude', ...args], { env: { CLAUDE_CONFIG_DIR: box.path(name) } });
  await inConfig('a');
  await inConfig('b');
  await inConfig('a', '--undo');
  const present = () => [settings, box.path('a/settings.json'), box.path('b/settings.json'), launcher].map(existsSync);
  expect(present()).toEqual([false, false, true, true]);
  await inConfig('b', '--undo');
  expect(present()).toEqual([false, false, false, false]);
});

test('undo keeps the shell while a session that would fail without it is running', async () => {
  const { box, setup, settings, shared } = machine();
  await setup('claude');
  const shell = JSON.parse(box.read(settings)).env.CLAUDE_CODE_SHELL;
  const record = box.write(join(box.home, '.claude/sessions/1.json'), `{"pid": ${process.pid}, "sessionId": "s"}`);
  expect((await setup('claude', '--undo')).stdout).toContain(`kept ${shell}`);
  expect((await box.run([shell, '-c', 'echo works'])).stdout).toBe('works\n');
  rmSync(record);
  await setup('--undo');
  expect(existsSync(shared)).toBe(false);
});

test('an unknown agent, or none, is an error that lists the known ones', async () => {
  const { setup, tools } = machine();
  expect(await setup('clod')).toMatchObject({ status: 2, stderr: expect.stringContaining('Choose from: claude') });
  rmSync(join(tools, 'claude'));
  expect(await setup()).toMatchObject({ status: 1, stderr: expect.stringContaining('found no agent') });
});

test('the launcher starts one session, from PATH, as an IDE wrapper or under berth run', async () => {
  const { box, setup, tools, launcher } = machine();
  await setup('claude');
  const env = { PATH: `${dirname(launcher)}:${tools}` };
  const ide = box.write("an IDE's/claude", box.read(join(tools, 'claude')).replace('exit 7', 'exit 8'), 0o755);
  const alone = (start) => until(async () => (await box.json(['ps'])).sessions.length === 0).then(start);
  const outcomes = [
    await box.run(['env', 'claude', 'a b', ''], { env }),
    await alone(() => box.run([launcher, ide, 'a b', ''])),
    await alone(() => box.berth(['run', 'claude', 'a b', ''], { env })),
  ];
  expect(outcomes.map(({ status }) => status)).toEqual([7, 8, 7]);
  for (const { stdout } of outcomes) expect(stdout).toMatch(/^\[\w+\].*\[a b\]\[\]$/);
  expect(outcomes.map(({ stdout, stderr }) => stdout.startsWith(`[${stderr.trim()}]`))).toEqual([true, true, true]);
});

/** Another tool's `claude`, which runs the first one on PATH that is outside its own folder. */
function writeShim(box: Box, how: string): string {
  const search = `IFS=:; for d in $PATH; do [ "$d" != "\${0%/*}" ] && [ -x "$d/claude" ] && break; done`;
  return dirname(box.write('../shim/claude', `#!/bin/sh\n${search}\n${how} "$d/claude" shimmed "$@"; exit\n`, 0o755));
}

test.each([
  ['before', 'exec'],
  ['after', 'exec'],
  ['before', 'command'],
  ['after', 'command'],
])("with another tool's shim %s the launcher, using %s, the agent starts once", async (order, how) => {
  const { box, setup, tools, launcher, shared } = machine();
  const both = [writeShim(box, how), dirname(launcher)];
  box.env.PATH = [...(order === 'before' ? both : both.reverse()), tools].join(':');
  await setup('claude');
  for (const start of [() => box.run(['env', 'claude', 'x']), () => box.berth(['run', 'claude', 'x'])]) {
    await until(async () => (await box.json(['ps'])).sessions.length === 0);
    const { status, stdout, stderr } = await start();
    expect({ status, stdout }).toEqual({ status: 7, stdout: `[${stderr.trim()}][shimmed][x]` });
  }
  await box.berth(['daemon', 'stop']);
  rmSync(join(shared, 'berth'));
  expect(await box.run([which('timeout'), '20', 'claude', 'x'])).toMatchObject({ status: 7, stdout: '[][shimmed][x]' });
});

test('with the launchers on PATH twice, the first agent after them runs, though it is a shell script', async () => {
  const { box, setup, tools, launcher } = machine();
  const first = dirname(box.write('../first/claude', '#!/bin/sh\necho first\n', 0o755));
  await setup('claude');
  const PATH = [dirname(launcher), first, dirname(launcher), tools].join(':');
  expect((await box.run(['env', 'claude'], { env: { PATH } })).stdout).toBe('first\n');
});

test('the `berth` beside the launchers works under another Node, and prefers a package that is on PATH', async () => {
  const { box, setup, tools, launcher } = machine();
  await setup('claude');
  const version = async (...folders: string[]) =>
    (await box.run(['env', 'berth', '--version'], { env: { PATH: [dirname(launcher), ...folders, tools].join(':') } }))
      .stdout;
  const oldNode = dirname(box.write('v16/node', '#!/bin/sh\necho v16.0.0\n', 0o755));
  expect(await version(oldNode)).toBe((await box.berth(['--version'])).stdout);

  const newer = '#!/usr/bin/env node\nconsole.log("newer")\n';
  expect(await version(oldNode, dirname(box.write('npm/berth', newer, 0o755)))).toBe('newer\n');
  box.write('pnpm/global/berth-supervisor/dist/berth.cjs', newer);
  // These are how pnpm 10 and pnpm 12 write it.
  const script = 'global/berth-supervisor/dist/berth.cjs';
  for (const path of [`"$basedir/${script}"`, `"$basedir_win"/'../pnpm/${script}'`]) {
    const shim = box.write('pnpm/berth', `#!/bin/sh\n  exec "$basedir/node"  ${path} "$@"\n`, 0o755);
    expect(await version(oldNode, dirname(shim))).toBe('newer\n');
  }
});

test('an agent that a call starts is the same install, in a session of its own', async () => {
  const { box, setup, tools, launcher } = machine();
  const agent = '#!/bin/sh\necho $BERTH_SESSION\n[ "$1" = inner ] || "$BERTH_SHELL" -c "claude inner"\n';
  box.env.PATH = [dirname(launcher), dirname(box.write('../first/claude', agent, 0o755)), tools].join(':');
  await setup('claude');
  expect((await box.run(['env', 'claude'])).stdout).toMatch(/^(\w{7})\n(?!\1)\w{7}\n$/);
});

test.each(['--require "/gone away"', '--no-such-option'])(
  'NODE_OPTIONS=%s reaches the agent and not Berth',
  async (value) => {
    const { box, setup, tools, launcher, shared } = machine();
    box.write(join(tools, 'claude'), '#!/bin/sh\necho "${#BERTH_SESSION} $NODE_OPTIONS$BERTH_NODE_OPTIONS"\n');
    await setup('claude');
    const env = { NODE_OPTIONS: value };
    expect(await box.run([launcher], { env })).toMatchObject({ status: 0, stdout: `7 ${value}\n`, stderr: '' });
    const hook = await box.run([join(shared, 'berth'), 'hook', 'nobody'], { env });
    expect(hook).toMatchObject({ status: 0, stderr: expect.stringContaining('there is no hook for "nobody"') });
  },
);

test.for([
  ['hard', 'ln real settings.json'],
  ['no', 'cp real settings.json'],
  ['a symbolic and a hard', 'ln real other; ln -s real settings.json'],
])('a full disk leaves settings with %s link whole, in setup and in undo', async ([, link], context) => {
  const { box, settings } = machine();
  const env = { PATH: `${box.root}/bin:${process.env.PATH}` };
  const inOwnMounts = (script: string) => box.run(['unshare', '-rm', 'sh', '-c', script], { env, cwd: box.home });
  need(context, (await inOwnMounts('mount -t tmpfs none .')).status === 0, 'a mount namespace');
  // The file all but fills a page, so setup's entries need another.
  const before = box.write('before', `{"model": "${'m'.repeat(4070)}"}\n`);
  const { stdout, stderr } = await inOwnMounts(`
    mkdir .claude && mount -t tmpfs -o size=64k none .claude && cd .claude || exit
    cp ${before} real; ${link}
    fill() { head -c 100000 /dev/zero >filler 2>/dev/null; }
    same() { cmp -s settings.json $1 && echo same; }
    fill; berth setup claude >/dev/null; echo $?; same ${before}
    berth setup claude --undo >/dev/null; same ${before}
    rm filler; berth setup claude >/dev/null; echo $?; cp settings.json ../set-up
    fill; if berth setup claude --undo >/dev/null; then same ${before}; else same ../set-up; fi
    rm filler; berth setup claude --undo >/dev/null; same ${before}`);
  expect(stdout).toBe('1\nsame\nsame\n0\nsame\nsame\n');
  expect(stderr).toContain(`cannot write ${settings} (ENOSPC`);
});

test('the launcher takes `node cli.js` from an IDE', async () => {
  const { box, setup, launcher, settings } = machine();
  await setup('claude');
  rmSync(settings);
  const script = box.write('claude-code/cli.js', 'console.log(process.argv[2], process.argv.at(-1))');
  expect((await box.run([launcher, process.execPath, script, 'last'])).stdout).toBe('--plugin-dir last\n');
});

test.each([
  ['trap "" HUP;', 'alive\n'],
  ['', ''],
])('through the launcher, an agent started with `%s` keeps that SIGHUP setting', async (trap, stdout) => {
  const { box, setup, tools, launcher } = machine();
  box.write(join(tools, 'claude'), '#!/bin/sh\nkill -s HUP $$\necho alive\n');
  await setup('claude');
  expect(await box.run(['sh', '-c', `${trap} exec ${launcher}`])).toMatchObject({ stdout, stderr: '' });
});

test('the launcher outlives the Node and the package that it was installed from', async () => {
  const { box, tools, launcher } = machine();
  const [node, copy] = [box.path('v1/bin/node'), box.path('package')];
  cpSync(process.execPath, node);
  expect((await box.run([node, copyPackage(copy), 'setup', 'claude'])).status).toBe(0);

  box.write(node, '#!/bin/sh\necho v18.0.0\n');
  symlinkSync(process.execPath, join(tools, 'node'));
  expect(await box.run([launcher, 'x'])).toMatchObject({ status: 7, stdout: expect.stringMatching(/^\[\w+\]/) });

  await box.berth(['daemon', 'stop']);
  rmSync(copy, { recursive: true });
  const stderr = expect.stringMatching(/^berth: can't find the berth-supervisor package, so .* not supervised.*\n$/);
  expect(await box.run([launcher, 'x'])).toMatchObject({ status: 7, stdout: '[][x]', stderr });
});
