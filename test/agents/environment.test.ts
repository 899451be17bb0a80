import { expect, test } from 'vitest';
import { shellQuote } from '../../src/system/printable.js';
import { FINAL_TEXT } from '../support/agents.js';
import { Terminal } from '../support/terminal.js';
import { editCodexConfig } from './subjects.js';
import { Trial } from './trial.js';

test("Codex's commands have the rc's library path when it starts from an editor", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  trial.rc('export LD_LIBRARY_PATH=/sdk/lib');
  trial.agents.steps(['echo "libraries=$LD_LIBRARY_PATH."']);
  await trial.play('codex');
  expect(trial.agents.results()[0]).toContain('libraries=/sdk/lib.');
});

test.for([
  ['run', 'codex'],
  ['direct', 'claude'],
])('what a terminal has removed does not reach the commands (%s, %s)', async ([mode, name], context) => {
  const trial = await Trial.open(context, mode, name);
  trial.rc('export PROFILE=work');
  trial.agents.steps(['echo "profile=${PROFILE-unset}."']);
  await trial.install();
  const command = [...trial.prefix, ...trial.agents.argv(name)].map(shellQuote).join(' ');
  // The shell stays, since tmux's notice of a dead pane would scroll the agent's one line away.
  const line = `PATH=${shellQuote(trial.box.env.PATH)}; unset PROFILE; ${command} </dev/null; read -r`;
  await new Terminal(context, trial.box, ['bash', '-lic', line]).see(FINAL_TEXT);
  expect(trial.agents.results()[0]).toContain('profile=unset.');
});

test.for(['claude', 'pi'] as const)(
  'a refresh reaches %s without its launcher, after a restart too',
  async (name, context) => {
    const trial = await Trial.open(context, 'direct', name);
    trial.rc('export TOKEN=first GONE=here');
    await trial.install();
    const refresh = (value: string) => async () => {
      if (value === 'third') await trial.box.berth(['daemon', 'stop']);
      trial.box.write(`../${value}/tool`, `#!/bin/sh\necho tool=${value}\n`, 0o755);
      trial.rc(`export TOKEN=${value} PATH=${trial.box.path(`../${value}`)}:$PATH`);
      await trial.box.berth(['env', 'refresh']);
      return 'echo "token=$TOKEN,${GONE-gone}"; tool';
    };
    trial.agents.steps(['echo "token=$TOKEN,$GONE"', refresh('second'), refresh('third')]);
    await trial.play(name);
    expect(trial.agents.results()).toEqual([
      expect.stringContaining('token=first,here'),
      expect.stringMatching(/token=second,gone\s+tool=second/),
      expect.stringMatching(/token=third,gone\s+tool=third/),
    ]);
  },
);

test("a refresh adds nothing behind Codex's own filter", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  editCodexConfig(trial.box, { keys: 'shell_environment_policy.exclude = ["AWS_*"]' });
  trial.rc('export AWS_OLD=1 PLAIN=1');
  trial.agents.steps([
    async () => {
      trial.rc('export AWS_OLD=2 AWS_NEW=2 PLAIN=2');
      await trial.box.berth(['env', 'refresh']);
      return 'echo "values=$AWS_OLD,$AWS_NEW,$PLAIN."';
    },
  ]);
  await trial.play('codex');
  expect(trial.agents.results()[0]).toContain('values=,,2.');
});
