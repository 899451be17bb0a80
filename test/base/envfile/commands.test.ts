import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, lstatSync, readdirSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { setInEnvFile } from '../../../src/base/envfile/set.js';
import { Box, need, PACKAGE, which } from '../../support/box.js';
import { environmentOf, SHELLS } from './shells.js';

const modeOf = (path: string) => statSync(path).mode & 0o777;

test('a file too large for any shell shrinks, with the same environment, mode and link', async () => {
  const box = new Box();
  const file = box.write('real.sh', "export A='x'\n".repeat(11_000), 0o640);
  symlinkSync(file, box.path('env.sh'));
  const call = () => spawnSync('bash', ['--norc', '-c', `${box.read(file)}echo $A`], { encoding: 'utf8' });
  if (process.platform === 'linux') expect(call().error).toMatchObject({ code: 'E2BIG' });
  const { status, stdout } = await box.berth(['envfile', 'repair', 'env.sh']);
  expect({ status, stdout }).toEqual({ status: 0, stdout: `${box.path('env.sh')}: 143000 bytes became 13\n` });
  expect(call().stdout).toBe('x\n');
  expect([modeOf(file), lstatSync(box.path('env.sh')).isSymbolicLink()]).toEqual([0o640, true]);
  expect(readdirSync(box.cwd)).toEqual(['env.sh', 'real.sh']);
});

test('16 MB is repaired, and a file past the limit is refused untouched', async () => {
  const box = new Box();
  const block = 'export SESSION=\'0123456789abcdef\'\nexport PATH="/opt/tool/bin:$PATH"\n';
  const file = box.write('env.sh', block.repeat(2 ** 24 / block.length));
  expect((await box.berth(['envfile', 'repair', file])).status).toBe(0);
  expect(box.read(file)).toBe(block);
  truncateSync(file, 2 ** 26);
  const refused = await box.berth(['envfile', 'repair', file]);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('over the limit of 32 MiB') });
  expect(statSync(file).size).toBe(2 ** 26);
});

test('damage is set aside once, privately, and reported without its text; nothing is run', async () => {
  const box = new Box();
  const file = box.write('env.sh', 'export A=$(touch X)\n');
  for (let round = 0; round < 2; round++) {
    appendFileSync(file, "export TOKEN='sentinel\ntouch X\n");
    const { status, stdout, stderr } = await box.berth(['envfile', 'repair', file]);
    expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringMatching(/line 2 of .* lacks a closing '/) });
    expect(stdout + stderr).not.toContain('sentinel');
  }
  expect(box.read(file)).toBe('export A=$(touch X)\n');
  expect(box.read('env.sh.rejected')).toBe("export TOKEN='sentinel\ntouch X\n");
  expect([modeOf(`${file}.rejected`), existsSync(box.path('X'))]).toEqual([0o600, false]);
});

test.for(SHELLS)('any value round-trips through %s', (shell, context) => {
  need(context, which(shell), shell);
  const box = new Box();
  const awkward = ['', "a\n'b'; $(touch X) `touch X`\n", '\\', '\r\n', ' ~ ', '\nexport V0=other', '"$A"!', '😀'];
  const bytes = fc.sample(fc.uint8Array({ min: 1, maxLength: 30 }), { seed: 5, numRuns: 100 });
  const values = Object.fromEntries([...awkward, ...bytes].map((value, index) => [`V${index}`, value]));
  const file = box.path('env.sh');
  setInEnvFile(file, values);
  const wanted = Object.entries(values).map(([name, value]) => [name, Buffer.from(value).toString('latin1')]);
  expect(environmentOf(shell, file)).toMatchObject(Object.fromEntries(wanted));
  expect(setInEnvFile(file, values).status).toBe('unchanged');
  // Claude Code reads the file as UTF-8.
  expect(box.read(file)).not.toContain('\ufffd');
});

test.runIf(process.platform === 'linux')(
  'bytes that are not UTF-8 survive the command line and the environment',
  async () => {
    const box = new Box();
    await box.run(['bash', '-c', "V=$'a\\377' berth envfile set --file env.sh V W=$'\\376b'"]);
    expect(environmentOf('bash', box.path('env.sh'))).toMatchObject({ V: 'a\xff', W: '\xfeb' });
  },
);

test("set does not grow the file, keeps others' lines, and writes nothing when nothing changes", async () => {
  const box = new Box();
  const others = '# theirs\nexport  B=1\nexport  B=1\n[ -f x ] && . ./x\nexport C=2';
  const file = box.write('env.sh', others);
  const env = { CLAUDE_ENV_FILE: file, SECRET: "it's\nsecret" };
  for (const round of '123') {
    expect(await box.berth(['envfile', 'set', `A=${round}=`, 'SECRET'], { env })).toMatchObject({
      status: 0,
      stdout: '',
    });
  }
  expect(box.read(file)).toBe(`${others}\nexport SECRET='it'\\''s\nsecret'\nexport A='3='\n`);
  const { mtimeMs, ino } = statSync(file);
  expect(await box.json(['envfile', 'set', 'SECRET', 'A=3='], { env })).toMatchObject({ status: 'unchanged' });
  expect(statSync(file)).toMatchObject({ mtimeMs, ino });
});

test.each([
  ['a later line of another form', "export A='new'\nunset A\n", { A: 'new' }],
  ['a line that read the old value', "export A='old'\nexport B=$A\n", { A: 'new', B: 'old' }],
  ['a command that sets it', "export A='old'\neval 'export A=theirs'\n", { A: 'new' }],
  ['an unclosed quote', "export B=1\nexport C='open\n", { A: 'new', B: '1' }],
])('set wins after %s', (_, text, wanted) => {
  const file = new Box().write('env.sh', text);
  setInEnvFile(file, { A: 'new' });
  expect(environmentOf('bash', file)).toMatchObject(wanted);
  expect(setInEnvFile(file, { A: 'new' }).status).toBe('unchanged');
});

test('hooks that set at the same moment all succeed, in a new file that is private', async () => {
  const box = new Box();
  const names = [...'BCDEFG'];
  const runs = await Promise.all(
    names.map((name) => box.berth(['envfile', 'set', '--file', 'new/env.sh', `${name}=1`])),
  );
  expect(runs.map(({ status }) => status)).toEqual(names.map(() => 0));
  expect(box.read('new/env.sh').trim().split('\n').sort()).toEqual(names.map((name) => `export ${name}='1'`));
  expect(modeOf(box.path('new/env.sh'))).toBe(0o600);
});

test.each([
  [['set', 'A=1'], 2, 'CLAUDE_ENV_FILE is not set'],
  [['set', '--file', 'f', 'A=1', 'MISSING'], 2, 'MISSING is not in the environment'],
  [['set', '--file', 'f', 'sk-sentinel'], 2, 'a name must be'],
  [['set', '--file', 'f', 'UID=1'], 2, 'read-only'],
  [['set', '--file', '.', 'A=1'], 1, 'not a regular file'],
  [['repair', 'f'], 1, 'does not exist'],
  [['repair', '.'], 1, 'is a directory'],
])('envfile %j is refused, and writes nothing', async (args, status, message) => {
  const box = new Box();
  const outcome = await box.berth(['envfile', ...args]);
  expect(outcome).toMatchObject({ status, stderr: expect.stringContaining(message) });
  expect(outcome.stderr).not.toContain('sentinel');
  expect(readdirSync(box.cwd)).toEqual([]);
});

test('the library does the same', async () => {
  const box = new Box();
  const file = box.write('env.sh', 'export B=1\n'.repeat(3));
  const script = `const { setEnvFile, repairEnvFiles } = require(${JSON.stringify(join(PACKAGE, 'dist/index.cjs'))});
    console.log(setEnvFile({ A: 'x' }).status, repairEnvFiles([process.env.CLAUDE_ENV_FILE])[0].fits);`;
  expect((await box.run(['node', '-e', script], { env: { CLAUDE_ENV_FILE: file } })).stdout).toBe('changed true\n');
  expect(box.read(file)).toBe("export B=1\nexport A='x'\n");
});
