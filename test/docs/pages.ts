import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, PACKAGE } from '../support/box.js';

const pagesIn = (folder: string) =>
  readdirSync(join(CHECKOUT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`);

export const USER_PAGES = ['README.md', ...pagesIn('docs')];
export const ALL_PAGES = [...USER_PAGES, 'CHANGELOG.md', ...pagesIn('docs/internals')];

/** The page as the package under test ships it. */
export const textOf = (page: string) => readFileSync(join(PACKAGE, page), 'utf8');

export const withoutBlocks = (text: string) => text.replace(/^```[\s\S]*?^```/gm, '');

/** The text under a second-level heading, or with no heading the page's opening. */
export function sectionOf(page: string, heading?: string): string {
  const [opening, ...sections] = textOf(page).split(/^## /m);
  const section = heading ? sections.find((text) => text.startsWith(`${heading}\n`)) : opening;
  if (!section) throw new Error(`${page} has no heading "${heading}"`);
  return section;
}

export const blocksIn = (text: string, language: string) =>
  [...text.matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)].filter(([, kind]) => kind === language).map(([, , body]) => body);

export const codeSpansIn = (text: string) => [...withoutBlocks(text).matchAll(/`([^`\n]+)`/g)].map(([, code]) => code);

/** The cells of each row in the tables whose first column has this title. */
export const rowsOf = (text: string, title: string) =>
  text
    .split('\n\n')
    .filter((paragraph) => paragraph.startsWith(`| ${title} |`))
    .flatMap((table) => table.trim().split('\n').slice(2))
    .map((row) => row.slice(2, -2).split(' | '));
