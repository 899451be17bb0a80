import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Box } from './box.mjs';

// Wine gives no process another's CPU time, writes or sockets. Windows lacks nothing.
const LACKING = process.env.BERTH_TEST_WINE ? ['cpu-time', 'writes', 'port', 'client'] : [];

test('the self-test names what this system lacks', async (t) => {
  const { ok, failures } = await new Box(t).json('doctor', '--self-test');
  assert.deepEqual(
    failures?.map(({ check }) => check),
    LACKING,
    JSON.stringify(failures),
  );
  assert.equal(ok, LACKING.length === 0);
});

test('doctor names only the protections that are on', async (t) => {
  const { findings } = await new Box(t, { makesSelfTest: true }).json('doctor');
  const { message, items } = findings.find(({ check }) => check === 'switched-on');
  assert.match(message, /the watch on memory/);
  assert.doesNotMatch(message, /pausing/);
  assert.equal(message.includes('clean-up'), LACKING.length === 0, items.join());
});
