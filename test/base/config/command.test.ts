import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENT_NAMES } from '../../../src/agents/index.js';
import { dependableLimits, settingsInForce } from '../../../src/base/config/in-force.js';
import { parseConfig } from '../../../src/base/config/parse.js';
import { starterConfig } from '../../../src/base/config/starter.js';
import { Box } from '../../support/box.js';

const parse = (text: string) => parseConfig(text, 'config.toml', AGENT_NAMES);

test('the starter file sets nothing, and with its keys turned on it gives every default', () => {
  const defaults = settingsInForce(parse(''));
  expect([parse(starterConfig()).problems, settingsInForce(parse(starterConfig()))]).toEqual([[], defaults]);

  const active = parse(starterConfig().replace(/^# /gm, ''));
  expect(active.problems).toEqual([]);
  const expected = defaults.map(({ section, name, setting, value }) => ({
    name,
    tables: value === undefined || value === null ? [] : [`[${section}]`],
    // A share of the machine's memory may round by a byte.
    value: setting.unit === 'bytes' && typeof value === 'number' ? expect.closeTo(value, -1) : value,
  }));
  expect(settingsInForce(active)).toMatchObject(expected);
});

test('berth config names the source of each setting, a flag of its own session included', async () => {
  const box = new Box();
  box.config(`
    limits = { call_memory = "1G", call_tasks = 5000, max_depth = "deep" }
    cleanup = { grace = 1.5, spare = ["a"] }
    agents.generic.cleanup.spare = [{ name = "b" }]
    workspaces."${box.cwd}".limits.call_memory = "1536M"`);
  const { status, stdout } = await box.berth(['run', '--no-env', '--call-tasks', '700', 'berth', 'config', '--json']);
  const { settings, ...rest } = JSON.parse(stdout);
  expect({ status, ...rest }).toMatchObject({
    status: 1,
    path: join(box.berthHome, 'config.toml'),
    agent: 'generic',
    problems: [expect.stringContaining('limits.max_depth is not valid')],
  });
  expect(settings).toEqual(
    expect.arrayContaining([
      {
        key: 'limits.call_memory',
        value: 1536 * 2 ** 20,
        text: '"1536M"',
        sources: [`[workspaces."${box.cwd}".limits]`],
      },
      { key: 'limits.call_tasks', value: 700, text: '700', sources: ['--call-tasks'] },
      { key: 'limits.max_depth', value: 5, text: '5', sources: ['default'] },
      { key: 'cleanup.grace', value: 1500, text: '"1500ms"', sources: ['[cleanup]'] },
      {
        key: 'cleanup.spare',
        value: ['a', { name: 'b' }],
        text: '["a", { name = "b" }]',
        sources: ['[cleanup]', '[agents.generic.cleanup]'],
      },
    ]),
  );
  expect((await box.berth(['config'])).stdout).toMatch(/^limits\.call_tasks = 5000 +\[limits\]$[\s\S]*Add --agent/m);
});

test('berth config init writes once, and never through a link', async () => {
  const [box, linked] = [new Box(), new Box()];
  const path = join(box.berthHome, 'config.toml');
  expect([await box.json(['config', 'init']), box.read(path)]).toEqual([{ path }, starterConfig()]);
  box.config('# mine');
  expect([(await box.berth(['config', 'init'])).status, box.read(path)]).toEqual([1, '# mine']);

  symlinkSync(linked.path('absent'), linked.path('config.toml'));
  const { stderr } = await linked.berth(['config', 'init'], { env: { BERTH_HOME: linked.cwd } });
  expect(stderr).toContain('exists, and is left as it is');
});

test.each([
  ['[limits', {}],
  ['[limit]\ncall_tasks = 7', {}],
  ['[limits]\ncall_task = 7\ntree_tasks = 8', { tree_tasks: 8 }],
  ['[limits]\ncall_tasks = 7\n[agents.pi.limits]\ncall_tasks = "7x"', {}],
])('the file %j changes only what it sets validly in a running session', (text, limits) => {
  expect(dependableLimits(parse(text), 'pi')).toEqual(limits);
});
