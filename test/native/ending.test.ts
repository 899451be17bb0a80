// What a call says of the kernel's caps while no supervisor runs. Plain files stand in for the cgroup's counters here,
// and the guest's tests use the real ones.
import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeBreach } from '../../src/engine/containment/breach.js';
import { callGroupFields } from '../../src/engine/containment/cgroup/call-ending.js';
import { explainBreach } from '../../src/engine/containment/explanation.js';
import { Rig, SHIPPED } from './rig.js';

const KILLED = 'echo oom_kill 1 >memory.events; echo 62914560 >memory.peak';
const hit = (group: string) => `echo oom 1 >${group}/memory.events.local; echo 2147483648 >${group}/memory.max`;
const TREE_REFUSED = 'echo max 3 >../../pids.events.local; echo 100 >../../pids.max';

test.for([
  [`${KILLED}; ${hit('.')}; ${hit('../..')}`, 'memory call 2147483648 62914560'],
  [`${KILLED}; ${hit('../..')}`, 'memory tree 2147483648 62914560'],
  [`${KILLED}; ${hit('../../..')}`, 'memory total 2147483648 62914560'],
  [`${KILLED}; echo oom 1 >../../../memory.events.local`, 'memory machine 0 62914560'],
  [KILLED, 'memory machine 0 62914560'],
  ['echo max 1 >pids.events; echo 10 >pids.max; echo 10 >pids.peak', 'tasks call 10 10'],
  [`${TREE_REFUSED}; echo max 1 >pids.events; echo 10 >pids.max; echo 8 >pids.peak`, 'tasks tree 100 8'],
  [`${TREE_REFUSED}; echo 60 >pids.peak`, 'tasks tree 100 60'],
  [`${TREE_REFUSED}; echo 2 >pids.peak`, undefined],
  ['true', undefined],
])('after `%s` the cap is: %s', async ([counters, cap]) => {
  const rig = new Rig(SHIPPED);
  const site = rig.box.path('work/tree/session');
  mkdirSync(site, { recursive: true });
  rig.settings(callGroupFields(site, 100));
  const { stderr } = await rig.call(`cd ${site}/call-$BERTH_CALL || exit; ${counters}`);
  expect(stderr).toBe(cap ? `\n${explainBreach(decodeBreach(cap))}\n` : '');
  expect(/^cap (.*)/m.exec(rig.records()[0])?.[1]).toBe(cap);
});

test("root can read the machine's bound, and still does not take it for a limit", async () => {
  const rig = new Rig(SHIPPED);
  const site = rig.box.path('work/tree/session');
  mkdirSync(site, { recursive: true });
  rig.settings(callGroupFields(site, 100));
  const script = `cd ${site}/call-$BERTH_CALL; ${KILLED}; ${hit('../../..')}; chmod 200 ../../../memory.max`;
  // In a user namespace of its own, the helper has root's right to read this user's files.
  const { stderr } = await rig.box.run(['unshare', '--map-root-user', rig.helper, 'call', 'bash', '-c', script]);
  expect(stderr).toBe(`\n${explainBreach(decodeBreach('memory machine 0 62914560'))}\n`);
});
