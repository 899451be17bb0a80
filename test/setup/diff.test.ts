import { expect, test } from 'vitest';
import { diffOf } from '../../src/setup/diff.js';
import { machine } from './machine.js';

test.each([
  [undefined, 'a\n', ['--- /dev/null', '+++ f', '@@ -0,0 +1,1 @@', '+a']],
  ['a', undefined, ['--- f', '+++ /dev/null', '@@ -1,1 +0,0 @@', '-a']],
  ['1\r\n2\r\n3\r\n4', '1\r\n2\r\n3\r\nx', ['--- f', '+++ f', '@@ -2,3 +2,3 @@', ' 2', ' 3', '-4', '+x']],
])('the diff from %j to %j', (before, after, lines) => {
  expect(diffOf({ file: 'f', kind: 'installed', before, after })).toEqual(lines);
});

const SETTINGS = {
  hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'TOKEN=sentinel ./start' }] }] },
  permissions: { allow: ['Bash(psql sentinel)'] },
  pin: 424242,
  env: { GH_PAT: 'sentinel', DATABASE_URL: 'postgres://me:sentinel@db/"app"' },
};

test.each([
  ['on many lines', JSON.stringify(SETTINGS, null, 2)],
  ['on one line', JSON.stringify(SETTINGS)],
  [
    'with a BOM, CRLF and comments',
    `\ufeff${JSON.stringify(SETTINGS, null, '\t').replaceAll('\n', ' /* sentinel\r\n sentinel */ // sentinel\r\n')}`,
  ],
])("the diff of settings %s shows Berth's entries, and no value of the user's", async (_, text) => {
  const { box, setup, settings } = machine();
  box.write(settings, text);
  const outputs = [
    await setup('claude', '--dry-run'),
    await setup('claude', '--json'),
    await setup('--undo', '--dry-run'),
  ];
  for (const { stdout, stderr } of outputs) {
    expect(stdout).toMatch(/"command\\?": ?\\?".*share\/berth/);
    expect(stdout).toContain('***');
    expect(stdout + stderr).not.toMatch(/sentinel|424242/);
  }
});
