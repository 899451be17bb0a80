// The script that the workflow runs on real Macs and on Windows must at least pass here.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';
import { MARKS, scenarioBox } from '../support/scenario.js';

test.for(MARKS)("the workflow's check of a system passes, with %s marks", async (marks) => {
  const box = scenarioBox(marks);
  const outcome = await box.run([process.execPath, join(CHECKOUT, '.github/check-system.mjs'), box.program]);
  expect(outcome).toMatchObject({ status: 0, stderr: '', stdout: 'ok checkSelfTest\nok checkCap\nok checkCleanUp\n' });
});
