import { expect, test } from 'vitest';
import { shellQuote } from '../../src/text/printable.js';
import { FINAL_TEXT } from '../support/agents.js';
import { Terminal } from '../support/terminal.js';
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
  const line = `PATH=${shellQuote(trial.box.env.PATH)}; unset PROFILE; ${command} </dev/null; :`;
  await new Terminal(context, trial.box, ['bash', '-lic', line]).see(FINAL_TEXT);
  expect(trial.agents.results()[0]).toContain('profile=unset.');
});
