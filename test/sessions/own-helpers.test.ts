import { expect, test } from 'vitest';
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
  // This holds the launcher's helper in the state that it otherwise passes through in a millisecond.
  const preload = box.write(
    'slow-helper.cjs',
    `const children = require('node:child_process');
     const { spawn } = children;
     children.spawn = (program, args, options) => {
       if (process.title !== 'berth run' || !args.includes('berth-helper')) return spawn(program, args, options);
       const child = spawn('/bin/sleep', ['30'], { ...options, argv0: 'berth run' });
       require('node:fs').writeFileSync('helper', String(child.pid));
       return Object.assign(child, { kill() {} });
     };`,
  );
  const session = await startSession(box, '', { env: { NODE_OPTIONS: `--require ${preload}` } });
  const helper = await box.pid('helper');
  expect((await session.end()).stderr).toBe('');
  process.kill(helper);
});
