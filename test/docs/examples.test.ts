// The manual's examples and recipes, as written. Those that need a real agent are in test/agents/manual.test.ts.
import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { alive, Box, need, PACKAGE, until } from '../support/box.js';
import { blocksIn, sectionOf, textOf } from './pages.js';
import { patternFor, Reader, shopBox, transcriptsIn } from './reader.js';

const POSTGRES = '/usr/lib/postgresql/15/bin';

test("a page's output allows for other ids and numbers, and for nothing else", () => {
  const pattern = patternFor('...\nk3f9x2a.512  stopped 1 process (pid 118) after 7.5s\n');
  expect('first\nabcdefg.77 stopped 1 process (pid 4120) after 12s\n').toMatch(pattern);
  expect('abcdefg.77 stopped 2 process (pid 4120) after 12s\n').not.toMatch(pattern);
  expect('abcdefg.77 spared 1 process (pid 4120) after 12s\n').not.toMatch(pattern);
  expect('abcdefg.77 stopped 1 process (pid 4120) after 12s\nmore\n').not.toMatch(pattern);
  expect('a warning\n').not.toMatch(patternFor(''));
});

test.for([
  ['docs/alerts.md', undefined],
  ['docs/cleanup.md', undefined],
  ['docs/cleanup.md', 'Keep a process'],
  ['docs/commands.md', undefined],
  ['docs/config.md', undefined],
  ['docs/environment.md', undefined],
  ['docs/troubleshooting.md', 'The self-test'],
])('%s, under %s', async ([page, heading], context) => {
  const reader = new Reader(context, await shopBox(context));
  await reader.follow(transcriptsIn(page, heading).flat());
});

test('limits: a leak is stopped', async (context) => {
  const box = await shopBox(context);
  box.write('../shop/leak.js', 'globalThis.held = Buffer.alloc(3e8, 1); setTimeout(() => {}, 60_000);');
  await new Reader(context, box).follow(transcriptsIn('docs/limits.md').flat(), 143);
});

test('plugins: a broker starts', async (context) => {
  const reader = new Reader(context, new Box(), PACKAGE);
  await reader.follow(transcriptsIn('docs/plugins.md').flat());
  await reader.type('berth broker stop tickets');
});

test('recipe: a shared database', async (context) => {
  need(context, existsSync(POSTGRES), 'PostgreSQL 15');
  const box = await shopBox(context);
  box.env.PATH += delimiter + POSTGRES;
  const reader = new Reader(context, box);
  const [start, [again, ...rest]] = transcriptsIn('docs/recipes.md', 'A shared database');
  const kept = async () => (await box.json(['ps'])).kept.map(({ pid }) => pid);
  await reader.follow(start);
  const [pid] = await kept();
  await reader.follow([again]);
  expect(await kept()).toEqual([pid]);
  await reader.follow(rest);
  expect(alive(pid)).toBe(false);
});

test("recipe: a work tree's services", async (context) => {
  const box = await shopBox(context);
  await new Reader(context, box).follow(transcriptsIn('docs/recipes.md', "A work tree's services").flat());
  expect(await box.json(['ps'])).toMatchObject({ kept: [], alerts: [] });
});

test('recipe: the Agent SDK is the example that test/agents runs with the real SDK', () => {
  const [shown] = blocksIn(sectionOf('docs/recipes.md', 'The Claude Agent SDK'), 'js');
  expect(shown).toBe(textOf('examples/agent-sdk.mjs'));
});

test('recipe: a long job', async (context) => {
  const box = await shopBox(context);
  const job = '#!/bin/sh\nuntil [ -e ../go-on ]; do echo row; sleep 0.1; done\necho done\n';
  box.write('../shop/migrate.sh', job, 0o755);
  const reader = new Reader(context, box);
  const [detached, [keep, logs]] = transcriptsIn('docs/recipes.md', 'A long job');
  await reader.follow([...detached, keep]);
  box.write('../go-on', '');
  await reader.follow([logs]);
  await until(() => box.read('../shop/migrate.log').endsWith('done\n'));
});
