import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';

const inDocs = readdirSync(join(CHECKOUT, 'docs'), { recursive: true }).map((name) => join('docs', name));
const PAGES = ['README.md', 'CHANGELOG.md', 'native/README.md', ...inDocs.filter((name) => name.endsWith('.md'))];

const prose = (path: string) => readFileSync(path, 'utf8').replace(/^```[\s\S]*?^```/gm, '');
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
const anchorsIn = (path: string) => (prose(path).match(/(?<=^#+ ).*/gm) ?? []).map(anchorOf);

test('every link in the manual leads to a file, and to a heading in it', () => {
  const links = PAGES.flatMap((page) =>
    [...prose(join(CHECKOUT, page)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, to]) => [page, to]),
  );
  const isBroken = ([page, to]) => {
    const [file, anchor] = to.split('#');
    const path = file ? join(CHECKOUT, dirname(page), file) : join(CHECKOUT, page);
    return !existsSync(path) || (!!anchor && !anchorsIn(path).includes(anchor));
  };
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(isBroken).map((link) => link.join(': '))).toEqual([]);
});
