// Getting started and the recipes that need a real agent, as written. The others are in test/docs.
import { cpSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { blocksIn, sectionOf } from '../docs/pages.js';
import { Reader, shopBox, transcriptsIn } from '../docs/reader.js';
import { Agents } from '../support/agents.js';
import { type Box, until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';

const DEV_SERVER = { sh: 'npm run dev', input: { timeout: 600_000 } };
const WHERE_AM_I = 'echo "call=$BERTH_CALL."';

/** The manual's project, and a Claude Code that asks no questions in it. */
async function withClaude(context): Promise<{ box: Box; agents: Agents }> {
  const box = await shopBox(context);
  const agents = await Agents.start(context, box, 'claude');
  agents.skipOnboarding();
  const state = JSON.parse(box.read('../home/.claude.json'));
  for (const name of ['shop', 'cart']) state.projects[box.path(`../${name}`)] = { hasTrustDialogAccepted: true };
  box.write('../home/.claude.json', JSON.stringify(state));
  box.write(
    '../home/.claude/settings.json',
    JSON.stringify({ permissions: { allow: ['Bash'], defaultMode: 'default' } }),
  );
  return { box, agents };
}

/** Has a plain `claude` in a new terminal make one call, and says whether Berth wrapped that. */
async function callIsWrapped(context, { box, agents }: { box: Box; agents: Agents }): Promise<boolean> {
  agents.steps([WHERE_AM_I]);
  await new Reader(context, box).type('claude -p RUN:go');
  const [output] = agents.results();
  expect(output).toMatch(/^call=\d*\.$/m);
  return !output.includes('call=.');
}

test('getting started', async (context) => {
  const { box, agents } = await withClaude(context);
  const under = (heading: string) => transcriptsIn('docs/getting-started.md', heading).flat();
  await new Reader(context, box).follow([...under('See it clean up'), ...under('Set up your agents')]);

  const reader = new Reader(context, box);
  await reader.follow(under('Check the result'));

  agents.steps([DEV_SERVER]);
  const claude = new Terminal(context, box, ['-u', 'TMUX', 'bash', '-ic', 'claude RUN:go; exit'], {
    cwd: box.path('../shop'),
  });
  const [look, ...stops] = under('Watch an agent work');
  await reader.follow([look]);
  await reader.follow(stops);
  await claude.exited();

  await reader.follow([...under('Keep a server running'), ...under('Uninstall')]);
  expect(existsSync(join(box.home, '.local/share/berth'))).toBe(false);
});

test('recipe: several agents in work trees', async (context) => {
  const { box, agents } = await withClaude(context);
  const reader = new Reader(context, box);
  const [[addTree, ...launches], [look, stop]] = transcriptsIn('docs/recipes.md', 'Several agents in work trees');
  const tmux = async (...args: string[]) =>
    (await box.run(['tmux', ...args], { env: { TMUX_TMPDIR: box.root } })).stdout;
  onTestFinished(async () => void (await tmux('kill-server')));
  const shows = (name: string, text: string) =>
    until(async () => (await tmux('capture-pane', '-p', '-t', `${name}:`)).includes(text), 90_000);
  const sessions = async () => (await box.json(['ps'])).sessions;
  agents.steps([DEV_SERVER]);
  await reader.follow([addTree]);
  for (const [index, name] of ['shop', 'cart'].entries()) {
    await reader.follow([launches[index]]);
    await shows(name, 'shortcuts');
    await tmux('send-keys', '-t', `${name}:`, '-l', 'RUN:go');
    await shows(name, 'RUN:go');
    await tmux('send-keys', '-t', `${name}:`, 'Enter');
  }
  await reader.follow([look]);
  const [shop, cart] = await sessions();
  expect(shop.port).not.toBe(cart.port);
  expect([shop, cart].map(({ calls }) => calls[0].ports)).toEqual([[shop.port], [cart.port]]);
  await reader.follow([stop]);
  await until(async () => (await sessions()).length === 1);
  expect(await sessions()).toMatchObject([{ id: shop.id, calls: [{ ports: [shop.port] }] }]);
});

test('recipe: CI', async (context) => {
  const { box, agents } = await withClaude(context);
  // The prompt is the page's, so the project's instructions name the scenario.
  box.write('../shop/CLAUDE.md', 'RUN:go\n');
  agents.steps(['nohup node server.js >server.log 2>&1 & until curl -s localhost:$BERTH_PORT; do sleep 0.1; done']);
  await new Reader(context, box).follow(transcriptsIn('docs/recipes.md', 'CI').flat());
  expect(await box.json(['ps'])).toMatchObject({ sessions: [], kept: [] });
  expect(JSON.parse(box.read('../shop/report.json'))).toMatchObject({ agent: 'claude', status: 0, calls: 1 });
  const events = JSON.parse(box.read('../shop/berth-log.json')).map(({ event }) => event);
  expect(events).toEqual(expect.arrayContaining(['call', 'stopped']));
});

test('recipe: a dev container', async (context) => {
  const machine = await withClaude(context);
  const [settings] = blocksIn(sectionOf('docs/recipes.md', 'A dev container'), 'json');
  expect(await callIsWrapped(context, machine)).toBe(false);
  // A dev container runs this in sh, with no terminal.
  expect(await machine.box.run(['sh', '-c', JSON.parse(settings).postCreateCommand])).toMatchObject({ status: 0 });
  expect(await callIsWrapped(context, machine)).toBe(true);
});

test('recipe: dotfiles shared between machines', async (context) => {
  const [laptop, desktop] = [await withClaude(context), await withClaude(context)];
  const [setup] = blocksIn(sectionOf('docs/recipes.md', 'Dotfiles shared between machines'), 'sh');
  const dotfiles = laptop.box.path('../dotfiles');
  laptop.box.write(join(dotfiles, '.bashrc'), '');
  mkdirSync(join(dotfiles, '.claude'));
  cpSync(join(laptop.box.home, '.claude/settings.json'), join(dotfiles, '.claude/settings.json'));
  const links = [laptop, desktop].flatMap(({ box }) =>
    ['.bashrc', '.claude/settings.json'].map((name) => {
      rmSync(join(box.home, name), { force: true });
      symlinkSync(join(dotfiles, name), join(box.home, name));
      return join(box.home, name);
    }),
  );

  await new Reader(context, laptop.box).type(setup.trim());
  expect(await callIsWrapped(context, laptop)).toBe(true);
  // One machine can't see the other's files.
  const installed = (machine) => join(machine.box.home, '.local/share/berth');
  const without = async (machine, check: () => Promise<void>) => {
    renameSync(installed(machine), `${installed(machine)}.away`);
    await check();
    renameSync(`${installed(machine)}.away`, installed(machine));
  };
  await without(laptop, async () => {
    expect(await callIsWrapped(context, desktop)).toBe(false);
    await new Reader(context, desktop.box).type(setup.trim());
    expect(await callIsWrapped(context, desktop)).toBe(true);
  });
  await without(desktop, async () => expect(await callIsWrapped(context, laptop)).toBe(true));
  expect(links.filter((link) => !lstatSync(link).isSymbolicLink())).toEqual([]);
});

/** Starts Claude Code on a command that needs the user's permission. */
function askPermission(context, { box, agents }: { box: Box; agents: Agents }): Terminal {
  box.write('../home/.claude/settings.json', JSON.stringify({ permissions: { defaultMode: 'default' } }));
  agents.steps(['touch asked']);
  return new Terminal(context, box, ['berth', 'run', 'claude', 'RUN:go'], { cwd: box.path('../shop') });
}

test('recipe: notifications', async (context) => {
  const machine = await withClaude(context);
  const { box } = machine;
  box.config(blocksIn(sectionOf('docs/recipes.md', 'Notifications'), 'toml')[0]);
  box.write('../bin/notify-send', '#!/bin/sh\necho "$@" >~/desktop\n', 0o755);
  await askPermission(context, machine).see('Do you want to proceed');
  expect(await until(() => JSON.parse(box.read('../home/alerts.jsonl')))).toMatchObject({ kind: 'needs-you' });
  await until(() => box.read('../home/desktop').includes('claude is waiting'));
});

test('recipe: a tmux status line', async (context) => {
  const machine = await withClaude(context);
  const { box } = machine;
  const section = sectionOf('docs/recipes.md', 'A tmux status line');
  box.write('../home/.tmux.conf', blocksIn(section, 'tmux')[0]);
  const env = { TMUX_TMPDIR: box.root };
  onTestFinished(async () => void (await box.run(['tmux', 'kill-server'], { env })));
  const outer = new Terminal(context, box, ['-u', 'TMUX', 'tmux'], { env });
  await outer.see('0 sessions');
  askPermission(context, machine);
  await outer.see(blocksIn(section, 'text')[0].trim());
});
