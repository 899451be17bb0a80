import { expect, test } from 'vitest';
import { FINAL_TEXT } from '../support/agents.js';
import { until } from '../support/box.js';
import { notesIn } from './notes.js';
import { editCodexConfig } from './subjects.js';
import { Trial } from './trial.js';

const SERVER = `require('node:net').createServer().listen(process.env.BERTH_PORT, () => require('node:fs').writeFileSync('up', process.env.BERTH_PORT))`;
const START_SERVER = 'setsid node site.cjs >/dev/null 2>&1 & until [ -s up ]; do sleep 0.05; done';

/** Each agent's way to go on with its last conversation, and to be given instructions of the user's own. */
const WAYS = {
  claude: { resume: (argv) => [...argv, '--continue'], file: 'CLAUDE.md' },
  codex: { resume: (argv) => argv.toSpliced(-1, 0, 'resume', '--last'), file: 'AGENTS.md' },
  opencode: { resume: (argv) => [...argv, '--continue'], file: 'AGENTS.md' },
  pi: { resume: (argv) => [...argv, '--continue'], own: ['--append-system-prompt', 'Mind the gap.'] },
  gemini: { resume: (argv) => [...argv, '--resume', 'latest'], file: 'GEMINI.md' },
};

const CASES = [...Object.keys(WAYS).map((name) => [name, false]), ['codex', true]];

test.for(CASES)(
  '%s hears of a stopped call, and on a resume of its server (lingering: %s)',
  async ([name, lingers], context) => {
    const trial = await Trial.open(context, name === 'gemini' ? 'setup' : 'run', name);
    const { box, agents } = trial;
    const { resume, own = [], file } = WAYS[name];
    box.write('site.cjs', SERVER);
    if (!lingers) box.config('[cleanup]\nlinger = 0\n');
    if (file) box.write(file, 'Mind the gap.\n');
    await trial.install();
    agents.steps([START_SERVER, trial.sleep(1)]);
    const played = trial.play(name);
    await until(() => trial.marked().has(1), 120_000);
    const [{ calls }] = await trial.sessions();
    await box.berth(['stop', calls.find(({ state }) => state === 'running').id]);
    await played;
    await trial.ended();
    expect(agents.results()[1]).toContain('berth: this command was stopped with `berth stop`');
    expect(notesIn(agents)).toEqual([expect.not.stringContaining('Stopped')]);

    agents.steps(name === 'codex' ? ['true'] : [], 'again');
    const { stdout, stderr } = await box.run([...trial.prefix, ...resume(agents.argv(name, 'again')), ...own]);
    expect(stdout, stderr).toContain(FINAL_TEXT);
    // Without its hook, a resumed Codex can be told only in the output of its first call.
    const told = name === 'codex' ? JSON.stringify(agents.results('again')) : notesIn(agents).join();
    expect(told).toContain(lingers ? 'Running here from earlier' : 'Stopped ');
    expect(told).toContain(`: \\"site.cjs\\" (:${box.read('up')})`);
    expect(JSON.stringify(agents.requests.at(-1).body)).toContain('Mind the gap.');
    if (lingers) await box.berth(['stop', 'site.cjs']);
  },
);

test("Codex's note is out of pkill's sight, and gives way to the user's own instructions", async (context) => {
  const trial = await Trial.open(context, 'run', 'codex');
  const { box, agents } = trial;
  agents.steps(["pgrep -cf '[s]ervers|[B]ackground'"]);
  await box.berth(['run', ...agents.argv('codex').toSpliced(2, 0, '-c', 'model="theirs"')]);
  expect(agents.requests.at(-1).body.model).toBe('theirs');
  expect([notesIn(agents).length, agents.results()[0]]).toEqual([1, expect.stringMatching(/^0$/m)]);

  editCodexConfig(box, { keys: 'developer_instructions = "Mind the gap."' });
  agents.steps([]);
  await trial.play('codex');
  expect(JSON.stringify(agents.requests.at(-1).body)).toContain('Mind the gap.');
  expect(notesIn(agents)).toEqual([]);

  await box.berth(['setup', 'codex']);
  await box.berth(['run', ...agents.argv('codex').toSpliced(2, 0, '--dangerously-bypass-hook-trust')]);
  expect(JSON.stringify(agents.requests.at(-1).body)).toContain('Mind the gap.');
  expect(notesIn(agents)).toHaveLength(1);
});

test('a plain Claude Code gets the note after setup, unless the config turns it off', async (context) => {
  const trial = await Trial.open(context, 'direct', 'claude');
  await trial.install();
  await trial.play('claude');
  expect(notesIn(trial.agents)).toHaveLength(1);
  trial.box.config('[model]\nnote = false\n');
  await trial.play('claude');
  expect(notesIn(trial.agents)).toEqual([]);
});
