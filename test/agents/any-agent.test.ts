import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Agents, FINAL_TEXT } from '../support/agents.js';
import { alive, Box, LAB, need, PACKAGE, until } from '../support/box.js';
import { notesIn } from './notes.js';
import { mergeJson } from './subjects.js';
import { hog } from './trial.js';

const CAPPED = "berth: this command was stopped at the call's memory limit of 150 MiB";
const PKILL = 'pkill -x bystander; echo "pkill gave $?"';

test('a real agent under a name that has no descriptor gets a cap and a bounded pkill from setup alone', async (context) => {
  const box = new Box();
  const agents = await Agents.start(context, box, 'qwen');
  // As pyenv's and asdf's shims do, this script finds its own bash on PATH.
  box.write(join(agents.bin, 'newcomer'), `#!/usr/bin/env bash\nexec ${agents.bin}/qwen "$@"\n`, 0o755);
  cpSync('/bin/sleep', box.path('bystander'));
  const bystander = box.start([box.path('bystander'), '600']);
  box.config('[agents.newcomer.limits]\ncall_memory = "150M"\n');
  expect(await box.berth(['setup', 'newcomer'])).toMatchObject({ status: 0 });
  box.env.PATH = [join(box.home, '.local/share/berth/bin'), box.env.PATH].join(delimiter);

  agents.steps([hog(300), PKILL, 'echo "shell=$SHELL"; command -v bash']);
  const { stdout, stderr } = await box.run(['newcomer', ...agents.argv('qwen').slice(1)], {
    env: { SHELL: '/bin/bash' },
  });
  expect([stdout, stderr.includes('berth:')]).toEqual([expect.stringContaining(FINAL_TEXT), false]);
  expect(agents.results()).toEqual([
    expect.stringContaining(CAPPED),
    expect.stringMatching(/pkill gave 1\s+berth: pkill left alone bystander/),
    expect.stringMatching(/shell=\/bin\/bash\s+(\/usr)?\/bin\/bash/),
  ]);
  expect(bystander.exitCode ?? bystander.signalCode).toBeNull();
});

test.for(['before', 'after'])(
  "Copilot CLI's sandbox runs commands, if it is turned on %s Berth has looked",
  async (when, context) => {
    const box = new Box();
    const agents = await Agents.start(context, box, 'copilot');
    // With no network, the sandbox needs nothing but bubblewrap.
    const userPolicy = { network: { allowOutbound: false, allowLocalNetwork: false } };
    const sandbox = when === 'before' ? { enabled: true, allowDevToolAccess: false, userPolicy } : { userPolicy };
    mergeJson(box, '.copilot/settings.json', { sandbox });
    agents.steps(['echo "ran in $(cat /proc/1/comm)"']);
    // By its full path, since its name would lead to a launcher, which would see the flag.
    const script = `${agents.bin}/${agents.line('copilot')} --sandbox`;
    const { stderr } = await box.berth(['run', '--agent', 'copilot', 'sh', '-c', script]);
    expect(agents.results()).toEqual([expect.stringContaining('ran in bwrap')]);
    expect(stderr.includes('the caps per call are off')).toBe(when === 'before');
  },
);

test.for([
  { sources: [], isSetUp: false },
  { sources: [], isSetUp: true },
  { sources: ['user', 'project'], isSetUp: true },
])('the Agent SDK is supervised with the settings of $sources, set up: $isSetUp', async (row, context) => {
  const sdk = join(LAB, 'agents/node_modules/@anthropic-ai');
  need(context, existsSync(join(sdk, 'claude-agent-sdk')), 'the Claude Agent SDK (run .ci/install)');
  const box = new Box();
  const agents = await Agents.start(context, box, 'claude');
  const modules = dirname(box.write('node_modules/.keep', ''));
  symlinkSync(sdk, join(modules, '@anthropic-ai'));
  symlinkSync(PACKAGE, join(modules, 'berth-supervisor'));
  const example = box.read(join(PACKAGE, 'examples/agent-sdk.mjs'));
  expect(example).toContain('settingSources: []');
  box.write('example.mjs', example.replace('settingSources: []', `settingSources: ${JSON.stringify(row.sources)}`));
  box.config('[limits]\ncall_memory = "150M"\n');
  if (row.isSetUp) await box.berth(['setup', 'claude']);

  let sessions = [];
  agents.steps([
    hog(300),
    async () => {
      sessions = (await box.json(['ps'])).sessions;
      return 'setsid sleep 600 >/dev/null 2>&1 & echo $! >left';
    },
  ]);
  const { status, stdout, stderr } = await box.run([process.execPath, 'example.mjs', 'RUN:go']);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: `${FINAL_TEXT}\n` });
  expect(agents.results()[0]).toContain(CAPPED);
  expect(notesIn(agents)).toHaveLength(1);
  expect(sessions.map(({ agent }) => agent)).toEqual(['claude']);
  const left = await box.pid('left');
  await until(() => !alive(left));
});
