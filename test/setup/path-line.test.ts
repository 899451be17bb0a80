import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planPathLine, planPathLineUndo } from '../../src/setup/path-line.js';
import { readReceipt } from '../../src/setup/receipt.js';
import { BERTH, Box, CHECKOUT, need, which } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { machine, treeOf } from './machine.js';

const COMMAND = 'export PATH="$HOME/.local/share/berth/bin:$PATH"';
const LINE = `${COMMAND} # Added by berth setup`;

/** Plans on one rc file, and writes what was planned. Each step gives the file's bytes afterwards. */
function rcFile(bytes: string) {
  const box = new Box();
  const write = (text: string) => box.write('rc', Buffer.from(text, 'latin1'));
  const file = write(bytes);
  const receipt = { version: 1 as const, settings: {}, files: [], directories: [] };
  const step = (work) => () => {
    const plan = { changes: [], obstacles: [] };
    work(plan);
    expect(plan.obstacles).toEqual([]);
    for (const { after } of plan.changes) write(after);
    return readFileSync(file, 'latin1');
  };
  const add = step((plan) => planPathLine(plan, { files: [file], command: COMMAND }, receipt));
  const run = () => box.run(['bash', '-c', '. ./rc; printf "%s" "$PATH"']);
  return { box, write, add, run, undo: step((plan) => planPathLineUndo(plan, receipt)) };
}

test.each([
  ['that is empty', ''],
  ['with no final newline', 'A=1'],
  ['with CRLF', 'A=1 #\r\nB=2 #\r\n'],
  ['with CRLF and no final newline', 'A=1 #\r\nB=2'],
  ['in Latin-1', '# caf\xe9\n'],
  ['that ends in a continued line', 'true \\\n'],
  ['that ends in a backslash', 'true \\'],
  ['with the line commented out', `# ${COMMAND}\n`],
])('an rc file %s gets one line that works, and then its bytes back', async (_, before) => {
  const { box, add, run, undo } = rcFile(before);
  expect(add()).toBe(add());
  expect(await run()).toMatchObject({ stdout: `${box.home}/.local/share/berth/bin:${box.env.PATH}`, stderr: '' });
  expect(undo()).toBe(before);
});

test.each([
  ['lines around it', `B=2\nA=1\n${LINE}\nC=3\n`, 'B=2\nA=1\nC=3\n'],
  ['a change to CRLF', `A=1\r\n${LINE}\r\n`, 'A=1\r\n'],
  ['a move into a block', `if true; then\n  ${LINE}\nfi\n`, `if true; then\n  ${LINE}\nfi\n`],
])("undo keeps the user's later edit: %s", (_, edited, after) => {
  const { add, write, undo } = rcFile('A=1\n');
  add();
  write(edited);
  expect(undo()).toBe(after);
});

test("a line of the user's own is neither doubled nor removed", () => {
  const own = 'path=(~/.local/share/berth/bin $path)\n';
  const { add, undo } = rcFile(own);
  expect([add(), undo()]).toEqual([own, own]);
});

test.for([
  ['bash', '-lic', { '.profile': '. ~/.bashrc\nPATH=$TOOLS:$PATH\n', '.bashrc': '' }],
  ['bash', '-ic', { '.bash_profile': '' }],
  ['zsh', '-ic', { '.zshenv': 'echo hello >&2; ZDOTDIR=~/.config/zsh', '.config/zsh/.zshrc': 'PATH=$TOOLS:$PATH' }],
  ['fish', '-c', { '.config/fish/config.fish': 'set -gx PATH $TOOLS $PATH\n' }],
  ['tcsh', '-c', { '.tcshrc': 'set a = 1\n' }],
] as const)('after --path, `%s %s` finds the launcher first', async ([name, flags, files], context) => {
  need(context, which(name), name);
  const { box, setup, tools, launcher } = machine();
  box.env.SHELL = which(name);
  // The files are links into a dotfiles folder.
  for (const [path, text] of Object.entries(files)) {
    box.write(join(box.home, path, '../other'), '');
    symlinkSync(box.write(join(box.home, 'dotfiles', path), text, 0o640), join(box.home, path));
  }
  const before = treeOf(box.home);
  expect((await setup('--path')).stdout).toMatch(/One thing is left to do:\n {2}Open a new terminal[^\n]*\n$/);
  const env = { TOOLS: tools, PATH: `${tools}:/usr/bin:/bin`, XDG_DATA_HOME: box.cwd, XDG_CACHE_HOME: box.cwd };
  const { stdout } = await box.run([box.env.SHELL, flags, '/bin/sh -c "command -v claude"'], { env });
  expect(stdout).toBe(`${launcher}\n`);
  await setup('--undo');
  // fish makes files of its own when it starts.
  const after = Object.entries(treeOf(box.home)).filter(([path]) => path in before || !path.includes('fish/'));
  expect(Object.fromEntries(after)).toEqual(before);
});

test('in a terminal, setup asks about the line first, takes Enter for a yes, and warns only if it is left out', async (context) => {
  const { box, shared } = machine();
  const rc = join(box.home, '.bashrc');
  for (const [answer, added] of [
    ['n', false],
    ['', true],
  ] as const) {
    const terminal = new Terminal(context, box, [
      'sh',
      '-c',
      '"$@"; echo over; cat',
      'sh',
      process.execPath,
      BERTH,
      'setup',
    ]);
    await terminal.see('[Y/n]');
    expect(existsSync(shared)).toBe(added);
    terminal.press(answer, 'Enter');
    await terminal.see(added ? 'Open a new terminal' : 'Run `berth setup --path`');
    expect([existsSync(rc), terminal.screen().includes("Without claude's launcher")]).toEqual([added, !added]);
  }
  expect(box.read(rc)).toBe(`${LINE}\n`);
});

test('without a terminal, setup adds no line, whatever its input says', async () => {
  const { box } = machine();
  expect((await box.berth(['setup'], { input: 'y\n' })).status).toBe(0);
  expect(existsSync(join(box.home, '.bashrc'))).toBe(false);
});

test("a dry run shows no line of the user's, and a read-only rc file is left alone", async () => {
  const { box, setup } = machine();
  const rc = box.write(join(box.home, '.bashrc'), 'export KEY=sentinel');
  const { stdout } = await setup('--path', '--dry-run');
  expect([stdout.includes(`+${LINE}`), stdout.includes('sentinel')]).toEqual([true, false]);
  chmodSync(rc, 0o444);
  const refused = await setup('--path');
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining(COMMAND) });
  expect([refused.stderr, box.read(rc)]).toEqual([
    expect.stringContaining(`${rc} is read-only`),
    'export KEY=sentinel',
  ]);
});

test('a version 1 shared receipt opens whole', () => {
  const sample = join(CHECKOUT, 'test/formats/v1/receipt-shared.json');
  expect(readReceipt(sample)).toEqual(JSON.parse(readFileSync(sample, 'utf8')));
});
