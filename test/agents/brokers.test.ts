import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Machine } from '../daemons/brokers/plugin/machine.js';
import { gone, Site } from '../daemons/brokers/site.js';
import { AGENT_BIN, Agents, shellLine } from '../support/agents.js';
import { CHECKOUT, need, until } from '../support/box.js';

async function twoSessions(context, site: Site, plugin: string) {
  const agents = await Agents.start(context, site, 'claude');
  const start = () => agents.conversation(['berth', 'run', 'claude', '--plugin-dir', plugin]);
  return { agents, first: start(), second: start() };
}

test("two Claude Code sessions share the example plugin's broker through /clear and kill -9", async (context) => {
  const site = new Site();
  const { agents, first, second } = await twoSessions(context, site, join(CHECKOUT, 'examples/tickets'));
  agents.steps(['ticket']);
  await first.say('RUN:go');
  await second.say('RUN:go');
  await first.say('/clear');
  await first.say('RUN:go');
  const [{ pid, holders }] = await site.list();
  expect(holders).toHaveLength(2);
  await first.end();
  await second.say('/clear');
  await second.say('RUN:go');
  expect(agents.results().map(Number)).toEqual([1, 2, 3, 4]);
  process.kill(
    (await until(async () => (await site.json(['ps'])).sessions.find(({ state }) => state === 'running'))).pid,
    'SIGKILL',
  );
  await gone(pid);
});

test("a real /clear runs the Codex plugin's SessionEnd, and another session's turn completes", async (context) => {
  const site = new Site();
  const companion = shellLine([process.execPath, join(CHECKOUT, 'test/daemons/brokers/plugin/scripts/companion.mjs')]);
  const hooks = {
    SessionEnd: [{ hooks: [{ type: 'command', command: `${companion} end; echo "$CLAUDE_PLUGIN_DATA" >> ended` }] }],
  };
  site.write('../codex/.claude-plugin/plugin.json', '{"name":"codex"}');
  site.write('../codex/hooks/hooks.json', JSON.stringify({ hooks }));
  const data = join(site.home, '.claude/plugins/data/codex-inline');
  mkdirSync(data, { recursive: true });
  // On a loaded machine, the hook would be cut short.
  site.env.CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS = '30000';
  const { agents, first, second } = await twoSessions(context, site, join(site.root, 'codex'));
  agents.steps([`${companion} task go`], 'long');
  const turn = first.say('RUN:long');
  const pid = await site.pid('go.begun');
  const record = (
    await site.run(['sh', '-c', `${companion} where`], { env: { CLAUDE_PLUGIN_DATA: data } })
  ).stdout.trim();
  await until(() => site.read(record).includes(site.paths.sockets));

  await second.say('/clear');
  await until(() => site.lines('ended')[0] === data);
  site.write('go', '');
  await turn;
  await gone(pid);
  await first.end();
  agents.steps([`${companion} task`]);
  await second.say('RUN:go');
  const [, next] = site.starts;
  expect(agents.log.map(({ output }) => JSON.parse(output).pid)).toEqual([pid, next]);
  await second.end();
  await gone(next);
  expect(site.starts).toEqual([pid, next]);
});

test('on Node 24, whose processes are all called MainThread, an adopted broker is reported by its name', async (context) => {
  const node = join(AGENT_BIN, 'node');
  need(context, existsSync(node), "the lab's Node 24");
  const machine = new Machine();
  const [starter, other] = await Promise.all([machine.session(), machine.session()]);
  await starter.run(machine.plugin('data', 'task', node));
  await machine.shared();
  const turn = other.run(machine.plugin('data', 'task go'));
  await machine.pid('go.begun');
  expect((await starter.end()).stderr).toMatch(/codex-plugin-cc stops as soon as it has no client/);
  machine.write('go', '');
  await turn;
});
