import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../../support/box.js';
import { gone, Site } from './site.js';

const PLUGIN = join(CHECKOUT, 'examples/tickets');

test("the guide's plugin serves two sessions from one broker, and leaves nothing behind", async () => {
  const site = new Site();
  const sessions = await Promise.all([site.session(), site.session()]);
  const tickets = [];
  for (const session of [...sessions, ...sessions]) {
    const file = site.path(`${session.id}.sh`);
    const hook = `CLAUDE_PLUGIN_ROOT='${PLUGIN}' CLAUDE_ENV_FILE=${file} sh '${PLUGIN}/hooks/start.sh'`;
    expect(await session.run(hook)).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect(site.lines(file)).toHaveLength(1);
    tickets.push(Number((await session.run(`. ${file}; '${PLUGIN}/bin/ticket'`)).stdout));
  }
  expect(tickets).toEqual([1, 2, 3, 4]);
  const [{ pid }] = await site.list();
  await Promise.all(sessions.map((session) => session.end()));
  await gone(pid);
});

test('the guide shows the hook as it is', () => {
  const hook = readFileSync(join(PLUGIN, 'hooks/start.sh'), 'utf8');
  expect(readFileSync(join(CHECKOUT, 'docs/plugins.md'), 'utf8')).toContain(hook);
});
