import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Snapshots } from '../../src/env/terminal/snapshots.js';
import { plantInSupervisor } from '../supervisor/planted.js';
import { alive, CHECKOUT, until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { BASH, SHELLS, ZSH } from './shells.js';
import { filesHolding, User } from './user.js';

const KEY = 'ANTHROPIC_API_KEY';
const KEPT = 'unset unset unset';
const FILLED = 'work nvm unset';
const FISH = SHELLS.find(({ name }) => name === 'fish');

/** A user whose rc exports PROFILE and puts ~/nvm on PATH. `report` prints what it has of the two, and of NEW. */
function makeUser(context, shell = BASH, ...lines) {
  const user = new User(context, shell);
  const report = 'case $PATH in */nvm:*) nvm=nvm ;; esac; echo "${PROFILE-unset} ${nvm-unset} ${NEW-unset}"';
  user.box.write('../bin/report', `#!/bin/sh\n${report}\n`, 0o755);
  user.rc(shell.set('PROFILE', 'work'), shell.prependPath(user.home('nvm')), ...lines);
  return user;
}

/** Opens the user's shell in a terminal. The result types a line there, and gives its output. */
async function openTerminal(context, user, ...args) {
  const terminal = new Terminal(context, user.box, [user.box.env.SHELL, ...args], { columns: 400 });
  let typed = 0;
  const type = async (line) => {
    const file = `output${++typed}`;
    terminal.press('-l', '--', `${line} >${file}; echo >${file}.done\n`);
    await until(() => existsSync(user.box.path(`${file}.done`)));
    return user.box.read(file).trim();
  };
  const unset = user.shell === FISH ? 'set -e PROFILE' : 'unset PROFILE';
  // The start of a shell is known only to a clock tick or two, so no edit may follow it sooner.
  await type(`sleep 0.05; ${unset}; ${user.shell === FISH ? 'set -e PATH[1]' : 'PATH=${PATH#*:}'}; true`);
  return type;
}

describe.each([BASH, ZSH, FISH])('$name', (shell) => {
  test('what was removed in a terminal stays removed after an edit, and what the edit added arrives', async (context) => {
    const user = makeUser(context, shell);
    const type = await openTerminal(context, user);
    const { starts } = user;
    expect(await type('berth run report')).toBe('unset unset unset');
    expect(await type('berth env')).toContain('This terminal has run your current start-up files');
    expect(user.starts).toBe(starts);

    await user.box.berth(['daemon', 'stop']);
    appendFileSync(user.home(shell.rc), `${shell.set('NEW', 'new')}\n# a comment\n`);
    expect(await type('berth run report 2>errors')).toBe('unset unset new');
    expect(user.box.read('errors')).not.toMatch(/left out|filled in/);
    expect(await type('berth env')).toContain(`This terminal has not run ${user.home(shell.rc)} as it is now`);
  });
});

test.for([
  ['a script', "sh -c 'berth run report; :'", KEPT],
  ['a tool', 'timeout --foreground 60 berth run report', KEPT],
  ['a subshell', 'echo "$(berth run report; :)"', KEPT],
  ['another session', 'berth run berth run report', KEPT],
  ['a new kernel session', 'setsid -w berth run report', FILLED],
  ['a tool that drops a variable', 'timeout --foreground 60 env -u LANG berth run report', FILLED],
  ['a shell that reads no rc', "bash --norc -ic 'berth run report; :'", FILLED],
  ['a shell of another kind', "sh -ic 'berth run report; :'", FILLED],
])('a launch from a terminal through %s', async ([, line, expected], context) => {
  const type = await openTerminal(context, makeUser(context));
  expect(await type(line)).toBe(expected);
});

test("a tmux server's own command is filled in, and so is a launch without a terminal", async (context) => {
  const user = makeUser(context);
  await new Terminal(context, user.box, ['bash', '-c', 'berth run report; :']).see(FILLED);
  expect((await user.box.json(['env'])).origin).toEqual({ kind: 'other' });
});

test('a new subshell or a piped script does not make an old terminal current', async (context) => {
  const user = makeUser(context);
  const type = await openTerminal(context, user, '-i');
  appendFileSync(user.home('.bashrc'), 'export NEW=new\n');
  expect(await type('(sleep 0.1; (berth run report; :); :)')).toBe('unset unset new');
  expect(await type("echo 'berth run report; :' | bash")).toBe('unset unset new');
});

test('with no launch before the edit, a removal stays too, and Berth says once what it has left out', async (context) => {
  const user = makeUser(context);
  const type = await openTerminal(context, user);
  appendFileSync(user.home('.bashrc'), '# a comment\n');
  for (const told of [true, false]) {
    expect(await type('berth run report 2>errors')).toBe(KEPT);
    expect(/left out PROFILE, a part of PATH: .* open a new terminal/.test(user.box.read('errors'))).toBe(told);
  }
  expect(await type('berth env explain PROFILE')).toContain('Rule (removed)');
});

test('what an `eval` exports stays removed, and arrives if the shell was asked before the edit added it', async (context) => {
  const user = makeUser(context, BASH, 'eval "$(echo export HIDD""EN=old)"');
  const type = await openTerminal(context, user);
  const hidden = `berth run sh -c 'echo "\${HIDDEN-unset} \${LATER-unset}"'`;
  expect(await type(`unset HIDDEN; ${hidden}`)).toBe('unset unset');
  await user.box.berth(['env']);
  appendFileSync(user.home('.bashrc'), 'eval "$(echo export LAT""ER=new)"\n');
  expect(await type(hidden)).toBe('unset new');
});

test('a folder that an edit puts on PATH arrives in its place, and no value is put on record', async (context) => {
  const user = makeUser(context);
  const type = await openTerminal(context, user);
  const before = await type("berth run sh -c 'echo $PATH'");
  appendFileSync(user.home('.bashrc'), 'PATH=~/added-folder:$PATH\n# a comment\n');
  const after = (await type("berth run sh -c 'echo $PATH'")).split(':');
  expect(after.filter((entry) => !before.split(':').includes(entry))).toEqual([user.home('added-folder')]);
  expect(after.indexOf(user.home('added-folder'))).toBeLessThan(after.indexOf('/usr/bin'));
  expect(filesHolding('added-folder', user.box.berthHome)).toEqual([]);
});

test('a variable that a terminal has sourced and then removed stays removed', async (context) => {
  const user = makeUser(context);
  const type = await openTerminal(context, user);
  await type('berth run report');
  appendFileSync(user.home('.bashrc'), 'export NEW=new\n');
  expect(await type('. ~/.bashrc; berth run report')).toBe('work nvm new');
  expect(await type('unset NEW; berth run report')).toBe('work nvm unset');
});

const clockAhead = (when: string) => `const now = Date.now; Date.now = () => now() + (${when} ? 600000 : 0);`;

test.for([
  ['the clock steps back before it', clockAhead('!stepped()')],
  ['the clock steps forward after it', clockAhead('stepped()')],
  [
    "/proc/uptime is a container's, as under lxcfs",
    `const read = fs.readFileSync; fs.readFileSync = (path, ...rest) => (path === '/proc/uptime' ? '1.00 1.00' : read(path, ...rest));
    const open = fs.openSync; fs.openSync = (path, ...rest) => open(path === '/proc/uptime' ? uptime : path, ...rest);`,
  ],
])('an edit is seen though %s', async ([, fault], context) => {
  const user = makeUser(context);
  const [step, uptime] = [user.box.path('step'), user.box.write('uptime', '1.00 1.00\n')];
  const names = `const fs = require('fs'), uptime = '${uptime}', stepped = () => fs.existsSync('${step}');`;
  plantInSupervisor(user.box, names + fault);
  const type = await openTerminal(context, user);
  expect(await type('berth run report')).toBe(KEPT);
  appendFileSync(user.home('.bashrc'), 'export NEW=new\n');
  user.box.write(step, '');
  expect(await type('berth run report')).toBe('unset unset new');
});

test('a version 1 record of the start-up files opens whole', () => {
  const snapshots = new Snapshots(join(CHECKOUT, 'test/formats/v1/env-snapshots.json'));
  const target = { shell: '/bin/bash', cwd: '/h', base: { HOME: '/h', PATH: '' } };
  const has = (time: number) => ['A', 'B', '/h/bin'].filter((name) => snapshots.at(target, time)?.has(name));
  expect([has(999), has(1000), has(2000)]).toEqual([[], ['A'], ['A', 'B', '/h/bin']]);
});

test('a shell that is no login shell does not speak for a profile that nothing has read', async (context) => {
  const user = makeUser(context);
  user.write('.bash_profile', 'export NEW=new');
  const { stdout } = await user.box.run(['bash', '-ic', 'berth run report; :']);
  expect(stdout).toBe('work nvm new\n');
});

test('a file whose path is computed is found by one probe, and an edit to it counts', async (context) => {
  const user = makeUser(context, BASH, '. "$(echo ~/computed)"');
  user.write('computed', '# nothing yet');
  const type = await openTerminal(context, user);
  expect(await type('berth run report')).toBe('unset unset unset');
  user.write('computed', 'export NEW=new');
  expect(await type('berth run report')).toBe('unset unset new');
});

test('listed names, billing keys and --without hold in a terminal too', async (context) => {
  const user = makeUser(context, BASH, `export NEW=new ${KEY}=dummy`);
  user.box.config('[env]\nnames = ["PROFILE", "*_KEY"]');
  const agent = user.box.write('agent', `#!/bin/sh\nreport; echo "\${${KEY}-unset}"\n`, 0o755);
  const type = await openTerminal(context, user);
  const run = `berth run --agent claude --without NEW ${agent}`;
  expect(await type(run)).toBe('work unset unset\ndummy');
  expect(await type(`unset ${KEY}; ${run}`)).toBe('work unset unset\nunset');
});

test("a terminal's launch does not wait for another launch's probe", async (context) => {
  const user = makeUser(context, BASH, '[ -z "$BERTH_PROBE" ] || { echo $$ >~/probe; sleep 600; }');
  const type = await openTerminal(context, user);
  user.box.start(['berth', 'run', 'report']);
  const probe = await user.box.pid(user.home('probe'));
  expect([await type('berth run report'), alive(probe)]).toEqual(['unset unset unset', true]);
});
