import { join } from 'node:path';
import { expect, test } from 'vitest';
import { treeOf } from '../setup/machine.js';
import { AGENT_NAMES, Agents } from '../support/agents.js';
import { Box, until } from '../support/box.js';

test('setup for seven agents, use and uninstall leave every file as it was, and every agent working', async (context) => {
  const box = new Box();
  const agents = await Agents.start(context, box, ...AGENT_NAMES);
  box.write(join(box.home, '.claude/settings.json'), '{\r\n\t"env": { "OWN": "1" }\r\n}', 0o640);
  box.write(join(box.home, '.codex/hooks.json'), '{"hooks":{}}');
  box.write(join(box.home, '.bashrc'), 'export OWN=1');
  const before = treeOf(box.home);
  const report = 'echo "worked, call=$BERTH_CALL."';
  // Each is typed into a new shell, which has whatever PATH the rc file gives it.
  const typed = (name) => box.run(['bash', '-c', `. ~/.bashrc; ${agents.line(name, name)}`]);
  const resultsOfAll = () => AGENT_NAMES.map((name) => agents.results(name).at(-1));

  expect((await box.berth(['setup', '--path'])).status).toBe(0);
  for (const name of AGENT_NAMES) agents.steps([report], name);
  await Promise.all(AGENT_NAMES.filter((name) => name !== 'claude').map(typed));
  await until(async () => (await box.json(['ps'])).sessions.length === 0);
  // Claude Code, whose every call needs an installed file, is in the middle of a session when the uninstall comes.
  let interrupted: unknown;
  const uninstallThenReport = async () => {
    interrupted = await box.json(['uninstall', '--yes']);
    return report;
  };
  agents.steps(['true', uninstallThenReport], 'claude');
  await typed('claude');
  expect(interrupted).toMatchObject({ complete: false, running: [{ cwd: box.cwd }] });
  expect(resultsOfAll()).toEqual(AGENT_NAMES.map(() => expect.stringMatching(/worked, call=\d+\./)));

  expect(await box.json(['uninstall', '--yes'])).toMatchObject({ complete: true, left: [] });
  const after = treeOf(box.home);
  expect(after).toMatchObject(before);
  expect(Object.keys(after).filter((path) => /(^|\/)\.?berth|^\.profile$/.test(path))).toEqual([]);

  for (const name of AGENT_NAMES) agents.steps([report], name);
  const outcomes = await Promise.all(AGENT_NAMES.map(typed));
  expect(outcomes.filter(({ status, stderr }) => status !== 0 || stderr.includes('berth:'))).toEqual([]);
  expect(resultsOfAll()).toEqual(AGENT_NAMES.map(() => expect.stringContaining('worked, call=.')));
  expect((await box.json(['daemon', 'status'])).running).toBe(false);
});
