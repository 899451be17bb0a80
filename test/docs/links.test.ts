import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';
import { ALL_PAGES, textOf, USER_PAGES, withoutBlocks } from './pages.js';

const prose = (page: string) => withoutBlocks(readFileSync(join(CHECKOUT, page), 'utf8'));
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
const anchorsIn = (page: string) => (prose(page).match(/(?<=^#+ ).*/gm) ?? []).map(anchorOf);

const LINKS = ALL_PAGES.flatMap((page) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    page,
    target: file ? join(dirname(page), file) : page,
    anchor,
  })),
);

test('every link leads to a file, and to a heading in it', () => {
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(CHECKOUT, target)) || (!!anchor && !anchorsIn(target).includes(anchor));
  expect(LINKS.length).toBeGreaterThan(100);
  expect(LINKS.filter(isBroken).map(({ page, target, anchor }) => `${page}: ${target}#${anchor}`)).toEqual([]);
});

test('every page is in one of the two tables of contents', () => {
  const listed = LINKS.filter(({ page }) => page.endsWith('README.md')).map(({ target }) => target);
  expect(ALL_PAGES.filter((page) => !listed.includes(page))).toEqual(['README.md']);
});

test('the pages for users have at most 15,000 words, as wc counts them', () => {
  const words = USER_PAGES.flatMap((page) => textOf(page).match(/\S+/g));
  expect(words.length).toBeLessThanOrEqual(15_000);
});
