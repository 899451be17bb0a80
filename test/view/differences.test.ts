import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ALLOWED } from '../agents/differences/allowed.js';
import { compare } from '../agents/differences/compare.js';
import { subjectNamed } from '../agents/subjects.js';
import { PACKAGE } from '../support/box.js';

test('docs/differences.md lists exactly the differences that the with-and-without suite allows', () => {
  const manual = readFileSync(join(PACKAGE, 'docs/differences.md'), 'utf8');
  const section = manual.split(/^## /m).find((text) => text.startsWith('What Berth changes'));
  const rows = section.match(/^\|.*/gm).slice(2);
  expect(rows).toEqual(ALLOWED.map(({ what, why }) => `| ${what} | ${why} |`));
});

const compareOne = (aspect: string, without: string, withBerth: string) =>
  compare(new Map([[aspect, without]]), new Map([[aspect, withBerth]]), subjectNamed('claude'), 'run');

test("an allowance covers Berth's part of a value and nothing else in it", () => {
  const launchers = '/home/a/.local/share/berth/bin';
  expect(compareOne('call: variable PATH', '/opt:/bin', `${launchers}:/opt:/bin`).unexpected).toEqual([]);
  expect(compareOne('call: variable PATH', '/opt:/bin', `${launchers}:/bin`).unexpected).toHaveLength(1);
  expect(compareOne('call: variable EDITOR', '', undefined).unexpected).toHaveLength(1);
});
