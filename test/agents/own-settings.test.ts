import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mergeJson } from './subjects.js';
import { Trial } from './trial.js';

const WHICH_SHELL = 'echo "zsh=${ZSH_VERSION:+yes} call=$BERTH_CALL prefix=$PREFIX"';

test("opencode runs a project's own shell under the wrapper, and keeps its inline config", async (context) => {
  const trial = await Trial.open(context, 'run', 'opencode');
  trial.box.write('opencode.json', '{ "shell": "zsh" }');
  trial.agents.steps([WHICH_SHELL, 'touch forbidden']);
  await trial.play('opencode', {
    OPENCODE_CONFIG_CONTENT: '{ "permission": { "bash": { "*": "allow", "touch *": "deny" } } }',
  });
  expect(trial.agents.results()[0]).toMatch(/zsh=yes call=\d+/);
  expect(JSON.stringify(trial.agents.requests.at(-1).body)).toMatch(/Shell: zsh/);
  expect(await trial.log('call')).toHaveLength(1);
});

test('pi keeps its shellPath and its command prefix', async (context) => {
  const trial = await Trial.open(context, 'run', 'pi');
  mergeJson(trial.box, '.pi/agent/settings.json', { shellPath: '/bin/zsh', shellCommandPrefix: 'PREFIX=ran' });
  trial.agents.steps([WHICH_SHELL]);
  await trial.play('pi');
  expect(trial.agents.results()[0]).toMatch(/zsh=yes call=\d+ prefix=ran/);
});

test('pi does not get back a bash tool that the user turned off', async (context) => {
  const { box, agents } = await Trial.open(context, 'run', 'pi');
  mergeJson(box, '.pi/agent/settings.json', { defaultTools: ['read'] });
  expect(await box.berth(['run', ...agents.argv('pi')])).toMatchObject({ status: 0 });
  expect(agents.requests[0].body.tools.map((tool) => tool.function.name)).toEqual(['read']);
});

test("pi keeps another extension's bash tool, and Berth says what that costs", async (context) => {
  const trial = await Trial.open(context, 'run', 'pi');
  trial.box.write(
    join(trial.box.home, '.pi/agent/extensions/sandbox.js'),
    `import { createBashTool } from '@earendil-works/pi-coding-agent';
export default (pi) => { pi.registerTool(createBashTool(process.cwd(), { commandPrefix: 'PREFIX=theirs' })) };`,
  );
  trial.agents.steps([WHICH_SHELL]);
  expect(await trial.play('pi')).toMatch(/berth: \S+sandbox.js replaces pi's bash tool/);
  expect(trial.agents.results()[0]).toContain('call= prefix=theirs');
});

test('Gemini CLI in CI, where it scrubs the environment, still has its calls wrapped but not its hooks', async (context) => {
  const trial = await Trial.open(context, 'run', 'gemini');
  const hook = { type: 'command', command: 'echo "call=$BERTH_CALL." >hook' };
  mergeJson(trial.box, '.gemini/settings.json', { hooks: { BeforeTool: [{ hooks: [hook] }] } });
  trial.agents.steps([`${WHICH_SHELL}; command -v bash`]);
  await trial.play('gemini', { GITHUB_SHA: 'abc', PREFIX: 'scrubbed' });
  expect(trial.agents.results()[0]).toMatch(/call=\d+ prefix=\n(\/usr)?\/bin\/bash/);
  expect(trial.box.read('hook')).toBe('call=.\n');
  expect(await trial.log('call')).toHaveLength(1);
});
