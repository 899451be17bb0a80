import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE, until } from '../support/box.js';
import { Trial } from './trial.js';

test('the example harness runs three agents at once under their limits, and says how each ended', async (context) => {
  const trial = await Trial.open(context, 'run', 'claude', 'codex', 'opencode');
  const { box, agents } = trial;
  const harness = readFileSync(join(PACKAGE, 'examples/harness.mjs'), 'utf8');
  expect(harness.trimEnd().split('\n').length).toBeLessThanOrEqual(30);
  mkdirSync(box.path('node_modules'));
  symlinkSync(PACKAGE, box.path('node_modules/berth-supervisor'));
  // Only opencode's command never ends.
  agents.steps([`[ -z "$OPENCODE" ] || ${trial.sleep(1)}`]);

  const run = box.start(['node', box.write('harness.mjs', harness), 'RUN:go', '35s'], { input: '' });
  await until(() => trial.marked().has(1), 35_000);
  const limits = { callMemory: 2 ** 30, treeMemory: 2 ** 31 };
  expect(await trial.sessions()).toContainEqual(
    expect.objectContaining({ name: 'opencode', limits: expect.objectContaining(limits) }),
  );
  const { status, stdout, stderr } = await run.done;
  expect(status, stderr).toBe(0);
  for (const ending of ['claude exited with 0', 'codex exited with 0', 'opencode ran out of time'])
    expect(stdout).toContain(`${ending}. Calls: 1.`);
  await trial.ended();
});
