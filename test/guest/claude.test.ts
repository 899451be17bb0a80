import { expect, test } from 'vitest';
import { playInGuest } from '../support/limits.js';
import { OFFLINE } from '../support/mock-configs.js';
import { awaitFiles, sleeper } from '../support/scenario.js';

test('real Claude Code under kernel caps, with a nested one that ends and one that is killed', async (context) => {
  const { env, headless } = OFFLINE.claude('http://127.0.0.1:8399');
  const long = (sh: string) => ({ sh, input: { timeout: 600_000 } });
  const nested = (scenario: string) => `${headless(`RUN:${scenario}`).join(' ')} </dev/null >/dev/null 2>&1`;
  const check = (file: string) => `. /job/loads/helpers.sh; await gone ${file}; show ${file} server`;
  const scenarios = {
    go: [
      // On a busy host, this test outlasts the usual sleeper.
      'sleep 3000 >/dev/null 2>&1 & echo $! >server',
      '/job/loads/hog 900',
      `${nested('ends')}; ${check('first')}`,
      `${nested('killed')}; ${check('second')}`,
    ].map(long),
    ends: [
      `setsid ${sleeper('first')} & ${awaitFiles('first')}; cat /proc/self/cgroup /proc/$(cat server)/cgroup >groups`,
    ],
    killed: [`setsid ${sleeper('second')} & ${awaitFiles('second')}; kill -9 $CLAUDE_PID`],
  };
  const script = `export AWAIT_SECONDS=120 ${Object.entries(env)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ')}
    . loads/helpers.sh
    node mock-model.mjs 8399 /job/scenarios.json /job/results >ready &
    await test -s ready; mkdir ~/work; cd ~/work; await berth ps >/dev/null
    berth run --no-env --call-memory 600M ${headless('RUN:go').join(' ')} </dev/null
    echo '## results'; cat /job/results
    echo '## after'; show server; cat groups; kill %1`;
  const files = { 'scenarios.json': JSON.stringify(scenarios) };
  const { results, after } = await playInGuest(context, script, { claude: true, files });
  const outputs = results
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ scenario }) => scenario === 'go')
    .map(({ output }) => output);
  expect(outputs[1]).toMatch(
    /^Exit code 137\n[\s\S]*berth: this command was stopped at the call's memory limit of 600 MiB/,
  );
  expect(outputs[2]).toContain('first is gone\nserver lives');
  expect(outputs[3]).toContain('second is gone\nserver lives');
  // The nested call and the parent's server: one tree, two sessions.
  expect(after).toMatch(
    /^server is gone\n.*\/work\/(tree-\w+)\/(session-\w+)\/call-\d+\n.*\/work\/\1\/(?!\2)session-\w+\/call-\d+\n/,
  );
});
