import { expect, test } from 'vitest';
import { ALLOWED } from '../agents/differences/allowed.js';
import { compare } from '../agents/differences/compare.js';
import { subjectNamed } from '../agents/subjects.js';
import { rowsOf, textOf } from './pages.js';

test('the page of differences lists exactly those that the with-and-without suite allows', () => {
  const withoutTargets = (cells: string[]) => cells.map((cell) => cell.replace(/\]\([^)]+\)/g, ']'));
  const rows = rowsOf(textOf('docs/internals/differences.md'), 'Difference');
  expect(rows.map(withoutTargets)).toEqual(ALLOWED.map(({ what, why }) => withoutTargets([what, why])));
});

const compareOne = (aspect: string, without: string, withBerth: string) =>
  compare(new Map([[aspect, without]]), new Map([[aspect, withBerth]]), subjectNamed('claude'), 'run');

test("an allowance covers Berth's part of a value and nothing else in it", () => {
  const launchers = '/home/a/.local/share/berth/bin';
  expect(compareOne('call: variable PATH', '/opt:/bin', `${launchers}:/opt:/bin`).unexpected).toEqual([]);
  expect(compareOne('call: variable PATH', '/opt:/bin', `${launchers}:/bin`).unexpected).toHaveLength(1);
  expect(compareOne('call: variable EDITOR', '', undefined).unexpected).toHaveLength(1);
});
