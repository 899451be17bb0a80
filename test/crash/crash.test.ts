import { expect, test } from 'vitest';
import { Box, CHECKOUT, need } from '../support/box.js';

test('a short crash run keeps the invariants', { timeout: 600_000 }, async (context) => {
  const box = new Box();
  need(
    context,
    (await box.run(['sh', '-c', 'unshare --map-root-user --pid --fork true'])).status === 0,
    'user namespaces',
  );
  const { BERTH_TEST_ISOLATED, BERTH_TEST_PREFIX } = process.env;
  const { stdout, stderr } = await box.run(['node', `${CHECKOUT}/test/crash/run.mjs`, '40', '1', '12'], {
    env: { BERTH_TEST_ISOLATED, BERTH_TEST_PREFIX },
  });
  const totals = JSON.parse(stdout || JSON.stringify(stderr));
  expect(totals, stderr).toMatchObject({
    wrongKills: 0,
    leftovers: 0,
    stuckSupervisors: 0,
    doubledBrokers: 0,
    failedCommands: 0,
    internalErrors: 0,
  });
  for (const count of ['kept', 'lingered', 'brokers', 'reusedPids', 'ledgerWrites'])
    expect(totals[count], count).toBeGreaterThan(0);
  for (const [fault, hits] of Object.entries(totals.hits)) expect(hits, fault).toBeGreaterThan(0);
});
