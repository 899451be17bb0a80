import { expect, test } from 'vitest';
import { hog, Trial } from './trial.js';

const EXPORT_LINE = 'export A="localhost" B="5432" C="postgres" D="app_test" E="test" F="debug"';

test("Claude Code runs a long export line, and another session's cap still fires", {
  timeout: 240_000,
}, async (context) => {
  const trial = await Trial.open(context, 'run', 'claude');
  const { box, agents } = trial;
  box.config('[limits]\ncall_memory = "150M"\n');
  const other = agents.conversation(['berth', 'run', 'claude']);
  agents.steps(['echo joined'], 'join');
  await other.say('RUN:join');
  const supervisor = await box.json(['daemon', 'status']);

  agents.steps([hog(300)], 'hog');
  agents.steps([
    EXPORT_LINE,
    // The supervisor reads a call's text while the call runs, so this one lasts until `berth ps` has shown it.
    `${EXPORT_LINE}; echo $$ >started; until [ -e shown ]; do sleep 0.1; done; echo "$A:$B"`,
  ]);
  const exporting = trial.play('claude');
  await box.pid('started');
  const sessions = await trial.sessions();
  await other.say('RUN:hog');
  box.write('shown', '');
  await exporting;

  expect(sessions).toHaveLength(2);
  expect(agents.results()[1]).toBe('localhost:5432');
  expect(agents.results('hog')[0]).toContain("berth: this command was stopped at the call's memory limit of 150 MiB");
  // A supervisor that hung and was replaced would also fire the cap.
  expect(await box.json(['daemon', 'status'])).toMatchObject({ pid: supervisor.pid });
  expect(await other.end()).toMatchObject({ status: 0 });
});
