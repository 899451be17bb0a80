import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/box.js';
import { notesIn } from './notes.js';
import { subjectNamed } from './subjects.js';
import { hog, Trial } from './trial.js';

const PLUGINS = ['opencode', 'pi'] as const;

test.for([...PLUGINS, 'gemini'] as const)('%s is supervised after setup, with no launcher', async (name, context) => {
  const trial = await Trial.open(context, 'direct', name);
  const { box, agents } = trial;
  const subject = subjectNamed(name);
  const wrapped = name !== 'gemini';
  trial.rc('export FROM_RC=yes');
  box.config(`[limits]\n${wrapped ? 'call' : 'tree'}_memory = "200M"\n[cleanup]\ngrace = "200ms"\n`);
  trial.addServer(subject);
  await trial.install();
  agents.steps(['echo "rc=$FROM_RC."', hog(400), `${trial.leftovers}; ${trial.sleep(4)}`]);

  const started = trial.start(name);
  await until(() => trial.marked().size === 5, 120_000);
  process.kill(await trial.agentPid(subject), 'SIGKILL');
  const { stderr } = await started.done;
  await trial.ended();

  expect(await trial.log('capped')).toMatchObject([{ scope: wrapped ? 'call' : 'tree' }]);
  expect(notesIn(agents)).toEqual([expect.stringContaining('berth keep')]);
  if (wrapped) expect(agents.results().join()).toMatch(/rc=yes.*stopped at the call's memory limit/s);
  else expect(stderr).toContain('started without its launcher, so it has no login environment and no caps per call');
});

test.for(PLUGINS)("%s's plugin lets it work when Berth is gone", async (name, context) => {
  const trial = await Trial.open(context, 'direct', name);
  await trial.install();
  rmSync(join(trial.box.home, '.local/share/berth'), { recursive: true });
  trial.agents.steps(['echo "worked, call=$BERTH_CALL."']);
  expect(await trial.play(name)).not.toMatch(/berth/);
  expect(trial.agents.results()[0]).toContain('worked, call=.');
  expect(notesIn(trial.agents)).toEqual([]);
});

test('a pi that nests too deep runs no commands', async (context) => {
  const trial = await Trial.open(context, 'direct', 'pi');
  trial.box.config('[limits]\nmax_depth = 1\n');
  await trial.install();
  trial.agents.steps([trial.agents.line('pi', 'inner')]);
  trial.agents.steps(['echo ran'], 'inner');
  await trial.play('pi');
  expect(trial.agents.results('inner')).toEqual([expect.stringContaining('nesting depth limit of 1')]);
});

test('a bare setup finds all five agents, a dry run writes nothing, and undo restores every byte', async (context) => {
  const { box } = await Trial.open(context, 'direct', 'claude', 'codex', 'opencode', 'pi', 'gemini');
  box.write(
    join(box.home, '.codex/hooks.json'),
    '{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"true"}]}]}}',
  );
  const files = async () =>
    (await box.run(['sh', '-c', 'find . -type f -exec cksum {} + | sort'], { cwd: box.home })).stdout;
  const before = await files();

  const planned = await box.json(['setup', '--dry-run']);
  expect(planned.map(({ agent }) => agent)).toEqual(['claude', 'codex', 'opencode', 'pi', 'gemini']);
  expect(await files()).toBe(before);

  const others = ['codex', 'opencode', 'pi', 'gemini'];
  await box.berth(['setup', ...others]);
  // Codex's trust goes by position, so the user's own hook must keep its place.
  const commands = JSON.parse(box.read(join(box.home, '.codex/hooks.json'))).hooks.SessionStart.map(
    ({ hooks }) => hooks[0].command,
  );
  expect(commands).toEqual(['true', expect.stringMatching(/codex\/berth-hook$/)]);
  expect((await box.json(['setup', ...others])).flatMap(({ changes }) => changes)).toEqual([]);
  await box.berth(['setup', '--undo']);
  expect(await files()).toBe(before);
});
