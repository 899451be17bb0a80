import { expect, onTestFinished, test } from 'vitest';
import { dispose, until } from '../support/box.js';
import { awaitFiles, living, sleeper } from '../support/scenario.js';
import { claudeMachine } from './claude-plain.js';

test("a plain Claude Code's kept command keeps its output, and the next start shows the closing line", async (context) => {
  const { box, agents, setup, play } = await claudeMachine(context);
  await setup();
  box.write('server.sh', `echo $$ >server; echo early; ${awaitFiles('go')}; echo late; exec sleep 300`);
  await play(['berth keep --name web -- sh server.sh', `setsid ${sleeper('left')} & ${awaitFiles('left')}`]);
  const server = await box.pid('server');
  onTestFinished(() => dispose(server));
  await until(async () => (await box.json(['ps'])).sessions.length === 0);
  expect(await living(box, ['server', 'left'])).toEqual(['server']);
  box.write('go', 'go');
  await until(async () => (await box.berth(['logs', 'web'])).stdout === 'early\nlate\n');

  agents.steps(['berth stop web']);
  const { stdout } = await box.run([...agents.argv('claude'), '--output-format', 'stream-json', '--verbose']);
  expect(stdout).toMatch(/a session here ended \S+ ago: stopped 1 leftover process \(sleep\)/);
  expect(await living(box, ['server'])).toEqual([]);
});
