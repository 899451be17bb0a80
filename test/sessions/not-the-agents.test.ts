import { describe, expect, test } from 'vitest';
import { isBuiltIn } from '../../src/engine/own-programs.js';
import { until, which } from '../support/box.js';
import {
  allGone,
  awaitFiles,
  killAll,
  living,
  MARKS,
  scenarioBox,
  sessionGone,
  sleeper,
  startSession,
} from '../support/scenario.js';

/** Starts an MCP server, registers as a plugin would, starts another child, and ends when told to. */
const AGENT = `import { execFileSync, spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
const start = (name, stdio) => spawn('sh', ['-c', 'echo $$ >' + name + '; exec sleep 300'], { stdio });
start('mcp', 'pipe');
start('quiet', 'ignore');
execFileSync('berth', ['hook', 'pi', String(process.pid)]);
start('later', 'ignore');
console.log('the answer');
writeFileSync('agent', String(process.pid));
setInterval(() => existsSync('end') && process.exit(), 20);`;

describe.each(MARKS)('with %s marks', (marks) => {
  test.for([
    ['an agent that a hook registers', ''],
    ['`berth run`', 'berth run --no-env'],
  ])("a shell's job and a filter on the output outlive %s", async ([, launcher]) => {
    const box = scenarioBox(marks, '[cleanup]\nfinish = "0s"\n');
    box.write('agent.mjs', AGENT);
    box.write('job.sh', `echo $$ >job; ${awaitFiles('agent')}; ${sleeper('jobchild')} & wait`);
    box.write('filter.sh', `echo $$ >filter; text=$(cat); ${awaitFiles('go')}; echo "$text" >filtered`);
    box.start(['bash', '-c', `sh job.sh & exec ${launcher} node agent.mjs > >(sh filter.sh) 2>&1`]);
    const wanted = ['job', 'jobchild', 'filter'];
    await living(box, [...wanted, 'mcp', 'quiet', 'later']);
    const { id } = (await box.json(['ps'])).sessions[0];
    box.write('end', '');
    await sessionGone(box, id);
    // Only Linux can tell when the shell became the agent. Elsewhere a child that shows no tie to the agent is left.
    const untied = marks === 'macOS' && !launcher ? ['quiet'] : [];
    expect(await living(box, [...wanted, 'mcp', 'quiet', 'later'])).toEqual([...wanted, ...untied]);
    await killAll(box, untied);
    box.write('go', 'go');
    expect(await until(() => box.read('filtered'))).toContain('the answer');
    await killAll(box, wanted);
  });

  test.for([
    ['pipes', 'pipe IN, TO; pipe FROM, OUT'],
    ['a socketpair', `socketpair IN, TO, 1, 1, 0; open OUT, '>&IN'`],
  ])(
    'what is joined to a spared process by %s is spared, and what only shares its streams is not',
    async ([, join]) => {
      const box = scenarioBox(marks);
      box.write(
        'connect.pl',
        `${join};
      fork or do { open STDIN, '<&IN'; open STDOUT, '>&OUT'; exec 'sh', '-c', 'echo $$ >proxy; exec sleep 300' };
      close IN; close OUT;
      fork and exit; $0 = 'ssh: /tmp/control [mux]'; open P, '>master'; print P $$; close P; sleep 300`,
      );
      box.write(
        'call.sh',
        `perl connect.pl; exec 3<&0; sh -c 'echo $$ >left; exec sleep 300' <&3 &
      ${awaitFiles('proxy', 'master', 'left')}`,
      );
      await (await startSession(box, '"$BERTH_SHELL" call.sh')).end();
      expect(await living(box, ['master', 'proxy', 'left'])).toEqual(['master', 'proxy']);
      const reasons = (await box.json(['log'])).map(({ reason }) => reason);
      expect(reasons).toContain(`part of spared process ${await box.pid('master')} (ssh control master)`);
      await killAll(box, ['master', 'proxy']);
    },
  );

  test('an everyday word spares an installed program, and not one that was built in the workspace', async () => {
    const box = scenarioBox(marks, '[cleanup]\nspare = ["rider"]\n');
    const built = ['emulator', 'studio', 'cursor', 'screen'].map((name) => `target/debug/${name}`);
    const wanted = ['../bin/emulator', 'node_modules/tool/studio', 'target/debug/rider'];
    const lines = [...built, ...wanted].map((path) => {
      box.write(`${path}.pid`, '');
      return `cp ${which('sleep')} ${path}; ${path} 300 & echo $! >${path}.pid; until [ $(ps -o comm= -p $!) != sh ]; do sleep 0.02; done`;
    });
    box.write('scripts/idea', '#!/bin/sh\necho $$ >script.pid; sleep 300', 0o755);
    box.write('call.sh', `${lines.join('\n')}\nscripts/idea & ${awaitFiles('script.pid')}`);
    await (await startSession(box, '"$BERTH_SHELL" -c "sh call.sh" >/dev/null 2>&1')).end();
    const pidFiles = (paths: string[]) => paths.map((path) => `${path}.pid`);
    await allGone(box, pidFiles([...built, 'script']));
    expect(await living(box, pidFiles(wanted))).toEqual(pidFiles(wanted));
    await killAll(box, pidFiles(wanted));
  });
});

test.each([
  ['/home/u/app', '/home/u/app/.build/debug/studio', true],
  ['/home/u/app', '/home/u/app/.venv/bin/studio', false],
  ['/home/u/app', '/home/u/application/studio', false],
  ['/home/u', '/home/u/Android/Sdk/emulator/emulator', false],
  ['/', '/usr/bin/screen', false],
])('in the workspace %s, %s is its own: %s', (workspace, program, own) => {
  expect(isBuiltIn(workspace, program, '/home/u')).toBe(own);
});
