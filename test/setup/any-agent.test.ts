import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { machine } from './machine.js';

const REPORT = 'echo "call=${BERTH_CALL:+yes} $SHELL"';
const NO_CALL = 'no call was wrapped in this session';

/** A machine with the program `helper`, which runs its first argument as a line of sh. */
function withProgram() {
  const found = machine();
  found.box.write(join(found.tools, 'helper'), '#!/bin/sh\neval "$1"\n', 0o755);
  found.box.write('script.sh', REPORT);
  found.box.env.PATH = [dirname(found.launcher), found.box.env.PATH].join(delimiter);
  Object.assign(found.box.env, { REPORT, SHELL: '/bin/bash' });
  return found;
}

test('any program can be set up, and its calls through $SHELL or a shell on PATH are wrapped', async () => {
  const { box, setup, shared } = withProgram();
  // The login shell's PATH would bring in every shell of this machine.
  box.config('[env]\nexclude = ["PATH"]\n');
  expect((await setup('helper')).status).toBe(0);
  const calls = [
    '"$SHELL" -c "$REPORT"',
    'sh -ec "$REPORT"',
    'bash --norc -o pipefail -c "$REPORT"',
    'bash <script.sh',
  ];
  const others = ['bash script.sh --continue', '/bin/sh -c "$REPORT"', 'command -v zsh || echo no zsh'];
  const { stdout, stderr } = await box.run(['helper', [...calls, ...others].join('; ')]);
  const unwrapped = expect.stringMatching(/^call= /);
  expect([stdout.trim().split('\n'), stderr]).toEqual([
    [...calls.map(() => 'call=yes /bin/bash'), unwrapped, unwrapped, 'no zsh'],
    '',
  ]);
  expect((await box.berth(['run', 'helper', calls[0]])).stdout).toBe('call=yes /bin/bash\n');

  await setup('--undo');
  expect(existsSync(shared)).toBe(false);
});

test('its section of the config applies, and one for a program that is not set up is reported', async () => {
  const { box, setup } = withProgram();
  box.config('[agents.helper.limits]\ncall_tasks = 77\n');
  const before = await box.berth(['config']);
  expect(before).toMatchObject({ status: 1, stderr: expect.stringContaining('agents.helper is not a known agent') });
  await setup('helper');
  expect((await box.berth(['config', '--agent', 'helper'])).status).toBe(0);
  const { stdout } = await box.run(['helper', 'berth ps --json']);
  expect(JSON.parse(stdout).sessions).toMatchObject([{ agent: 'helper', limits: { callTasks: 77 } }]);
});

test.each(['sh', 'berth', '../tools/helper', 'absent'])('%s is refused as an agent', async (name) => {
  const { setup, shared } = withProgram();
  expect([(await setup(name)).status, existsSync(shared)]).toEqual([2, false]);
});

test('caps per call that applied to nothing are reported', async () => {
  const { box, setup } = withProgram();
  const isTold = async (run: Promise<{ stderr: string }>) => (await run).stderr.includes(NO_CALL);
  const script = (line: string, ...flags: string[]) => isTold(box.berth(['run', ...flags, '/bin/sh', '-c', line]));
  expect(await script(':', '--call-memory', '200M')).toBe(true);
  expect(await script('"$BERTH_SHELL" -c :', '--call-memory', '200M')).toBe(false);
  box.config('[limits]\ncall_memory = "200M"\n');
  expect(await script(':')).toBe(false);
  await setup('helper');
  expect(await isTold(box.run(['helper', '/bin/sh -c :']))).toBe(true);
  expect(await isTold(box.run(['helper', 'sh -c :']))).toBe(false);
});
