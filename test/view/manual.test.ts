import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, PACKAGE } from '../support/box.js';

test('docs/commands.md names every command and flag that --help shows', async () => {
  const box = new Box();
  const manual = readFileSync(join(PACKAGE, 'docs/commands.md'), 'utf8');
  async function termsOf(path: string[]): Promise<string[]> {
    const [options, commands = ''] = (await box.berth([...path, '--help'])).stdout.split('\nCommands:\n');
    const terms = [['berth', ...path].join(' '), ...options.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm)];
    for (const name of commands.match(/(?<=^ {2})(?!help)\w+/gm) ?? []) terms.push(...(await termsOf([...path, name])));
    return terms;
  }
  const terms = await termsOf([]);
  expect(terms).toEqual(expect.arrayContaining(['berth broker ensure', '--follow']));
  expect(terms.filter((term) => !manual.includes(term))).toEqual([]);
});
