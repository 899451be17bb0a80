import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { which } from '../support/box.js';
import { buildEdited } from './edited-build.js';

test('a new guard is one file and one row, and its stop is explained and logged like any other', async () => {
  const newBox = await buildEdited({
    'guards/table.ts': [
      ['import', "import { toyGuard } from '../../test/guards/toy-guard.js';\nimport"],
      ['[] = [', '[] = [toyGuard,'],
    ],
  });
  const box = newBox();
  symlinkSync(which('perl'), box.path('forbidden'));
  const call = (command) => `"$BERTH_SHELL" -c '${command}' 2>&1; echo "status $?"`;
  const script = `${call('./forbidden -e sleep; echo ran on')}; ${call('echo next')}`;
  const { stdout } = await box.berth(['run', '--no-env', '--', 'sh', '-c', script]);
  expect(stdout).toBe('\nberth: this command was stopped because 3 passes saw it play.\nstatus 143\nnext\nstatus 0\n');
  const log = (await box.berth(['log'])).stdout;
  expect(log).toMatch(/capped .*: 3 passes saw it play/);
  expect(log).toMatch(/stopped .*: 3 passes saw it play/);
});
