import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shellLine } from '../support/agents.js';
import { until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { Trial } from './trial.js';

test('`top` follows Claude Code through work, a permission prompt, its answer, Esc and Ctrl-Z', async (context) => {
  const trial = await Trial.open(context, 'run', 'claude');
  const { box, agents } = trial;
  agents.skipOnboarding();
  let command: string;
  agents.steps([() => until(() => command, 120_000)]);
  // Ctrl-Z needs a shell with job control above the agent.
  const claude = new Terminal(context, box, ['PS1=ready>', 'bash', '--norc', '-i']);
  const top = new Terminal(context, box, ['berth', 'top'], { columns: 100, rows: 30 });
  const shows = (state: string) => top.see(new RegExp(`^.*\\bclaude\\b.* ${state}\\b`, 'm'));
  await claude.see('ready>');
  await claude.enter(shellLine(['berth', 'run', 'claude', '--permission-mode', 'default']));
  await claude.see('? for shortcuts');
  await shows('idle');

  // No command runs yet, so only Claude Code's own word can tell that it works.
  await claude.enter('RUN:go');
  await shows('working');
  command = `touch allowed; ${trial.sleep(1)}`;
  await claude.see('Do you want');
  expect(await shows('needs you')).toContain('Needs you: work');

  await until(() => trial.marked().has(1) || claude.press('Enter'), 90_000);
  expect(await shows('working')).not.toContain('Needs you');
  claude.press('Escape');
  await shows('idle');

  claude.press('C-z');
  await shows('suspended');
  await claude.enter('fg');
  await shows('idle');
});

test('Claude Code at a permission prompt runs the notify command within 5 s, with no `ps` or `top`', async (context) => {
  const trial = await Trial.open(context, 'run', 'claude');
  const { box, agents } = trial;
  box.config(`[notify]\ncommand = ["sh", "-c", "cat >>$0", "${box.path('notified')}"]\n`);
  agents.skipOnboarding();
  agents.steps(['touch allowed']);
  const claude = new Terminal(context, box, ['berth', 'run', 'claude', '--permission-mode', 'default']);
  await claude.see('? for shortcuts');
  await claude.enter('RUN:go');
  await claude.see('Do you want');
  const alert = await until(() => JSON.parse(box.read('notified')), 5000);
  expect(alert).toMatchObject({ kind: 'needs-you', workspace: box.cwd });

  await until(() => existsSync(box.path('allowed')) || claude.press('Enter'), 90_000);
  await until(async () => (await trial.log('alert-ended')).length === 1);
  expect(JSON.parse(box.read('notified'))).toEqual(alert);
});
