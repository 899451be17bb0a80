import { expect, test } from 'vitest';
import { Crowd, JOB } from '../guards/turns/crowd.js';
import { Agents } from '../support/agents.js';
import { sandboxCodex } from './subjects.js';

// Each agent wraps a command in a script that differs from call to call, and the command must be known all the same.
// The box lies in /tmp, so a call in Codex's sandbox may not ask the supervisor, and is paused in place of waiting.
test.for([
  ['claude', 'waiting', 'is waiting for memory'],
  ['codex', 'paused', 'was paused for'],
] as const)('%s: a command that it has run before is %s until there is room', async ([name, state, line], context) => {
  const crowd = new Crowd('', '600M');
  const agents = await Agents.start(context, crowd, name);
  if (name === 'codex') sandboxCodex(crowd);
  const other = await crowd.session('other');
  // It grows slowly enough for a watchdog that is short of CPU to pause it in time.
  const build = `${JOB} 330 build 0.015`;
  let waited: Promise<{ hold: { reason: string } }>;
  agents.steps([
    () => {
      void crowd.grown('build').then(() => crowd.write('build.go', ''));
      return build;
    },
    async () => {
      other.call('old', `${JOB} 330 old 0`);
      await crowd.grown('old');
      waited = crowd.held(state).finally(() => crowd.finish('old'));
      return build;
    },
  ]);
  await crowd.berth(['run', ...agents.argv(name)]);
  expect((await waited).hold.reason).toMatch(/^it needs about 3\d\d MiB/);
  const [first, second] = agents.results();
  expect(first).not.toContain('berth:');
  expect(second).toContain(`berth: this command ${line}`);
});
