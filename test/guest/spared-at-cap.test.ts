import { expect, test } from 'vitest';
import { checkDiskScenario } from '../support/disk.js';
import { playInGuest } from '../support/limits.js';

const WITH_FILES = ['runaway', 'own_files', 'left_by_calls', 'left_by_session'] as const;

test('a key agent lives although its call hits a memory cap, and files count against the right call', async (context) => {
  const script = `export AWAIT_SECONDS=120 BERTH_HOME=$HOME/berth; mkdir -p $BERTH_HOME; . loads/helpers.sh
    await berth ps >/dev/null; /job/loads/spared-at-cap.sh; /job/loads/disk.sh ${WITH_FILES.join(' ')}`;
  const output = await playInGuest(context, script, { as: 'login' });
  expect(output.spared).toContain('status 137\nkeys lives\ncompanion is gone\n');
  for (const name of WITH_FILES) checkDiskScenario(name, output[name]);
});
