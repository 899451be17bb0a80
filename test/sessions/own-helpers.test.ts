import { expect, test } from 'vitest';
import { encodeFields } from '../../src/system/helper-fields.js';
import { SHIPPED } from '../native/rig.js';
import { alive, until } from '../support/box.js';
import { allGone, MARKS, scenarioBox, startSession } from '../support/scenario.js';

test.each(MARKS)("a command that only mentions the name of Berth's helpers is a leftover (%s marks)", async (marks) => {
  const box = scenarioBox(marks);
  box.write('berth-helper', '');
  const session = await startSession(box, '"$BERTH_SHELL" -c \'tail -f berth-helper >/dev/null 2>&1 & echo $! >tail\'');
  expect((await session.end()).stderr).toContain('stopped 1 leftover process (tail)');
  await allGone(box, ['tail']);
});

test("a child of the launcher that has yet to run its program is not the session's leftover", async () => {
  const box = scenarioBox('native');
  await box.berth(['run', 'true']);
  const { pid } = await box.json(['daemon', 'status']);
  // This holds what the launcher starts for a lost supervisor in a state that it otherwise passes through in a moment.
  const BERTH_LAUNCH = encodeFields({ command: ['sh', '-c', 'echo $$ >helper; exec sleep 30'] });
  const launcher = box.start(['bash', '-c', `exec -a sh ${SHIPPED} -c 'echo $$ >agent; read -r _'`], {
    env: { BERTH_LAUNCH },
  });
  const agent = await box.pid('agent');
  await until(async () => (await box.json(['ps'])).sessions[0].pid === agent);
  process.kill(pid, 'SIGKILL');
  const helper = await box.pid('helper');
  await box.berth(['ps']);
  launcher.stdin.end();
  expect([(await launcher.done).stderr, alive(helper)]).toEqual(['', true]);
  process.kill(helper);
});
