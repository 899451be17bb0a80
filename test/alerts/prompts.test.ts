import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, PACKAGE, until } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { listed } from '../view/scene.js';

/** A shell in the place of Claude Code, whose status record the test writes. */
async function startClaude(box: Box, folder: string, env = {}) {
  mkdirSync(box.path(folder), { recursive: true });
  box.write('../bin/claude', `#!/bin/sh\necho $$ >'${box.path('agent')}'; read line`, 0o755);
  const run = box.start(['berth', 'run', '--no-env', 'claude'], { cwd: box.path(folder), env });
  const pid = await box.pid('agent');
  const say = (status: string) => {
    const draft = box.write('../home/.claude/sessions/draft', JSON.stringify({ status, statusUpdatedAt: Date.now() }));
    renameSync(draft, draft.replace(/draft$/, `${pid}.json`));
  };
  return { run, say };
}

/** `--brief` gives the supervisor two seconds, which it can miss on a busy machine. */
const briefLine = (box: Box) =>
  until(async () => {
    const { stdout } = await box.berth(['ps', '--brief']);
    return !stdout.includes('does not answer') && stdout;
  });

const linesOf = (box: Box, file: string) => box.read(file).trim().split('\n');

test('a prompt reaches the command, the desktop, the library and ps, once, and its folder stays text', async () => {
  const box = new Box();
  const folder = `a"b'$(touch pwned)#[x]%n`;
  box.write('../bin/notify-send', `#!/bin/sh\nprintf '%s\\n' "$@" >>'${box.path('desktop')}'`, 0o755);
  box.write('../bin/hear', `#!/bin/sh\ncat >>'${box.path('heard')}'; env >'${box.path('env')}'`, 0o755);
  // The agent can write here, so this one must never be found.
  box.write(`${folder}/bin/hear`, '#!/bin/sh\nexit 1', 0o755);
  box.config('[notify]\ncommand = ["hear"]\ndesktop = true\n');
  const script = `const stop = new AbortController();
    const all = require(${JSON.stringify(PACKAGE)} + '/dist/index.cjs').events({ signal: stop.signal });
    console.log('ready');
    (async () => {
      for await (const { event, alert } of all) {
        if (alert) console.log(event, alert.kind);
        if (event === 'alert-ended') stop.abort();
      }
      console.log('done');
    })();`;
  const follower = box.start(['node', '-e', script]);
  await until(() => follower.output.stdout);
  const PATH = `${box.path(join(folder, 'bin'))}:${box.env.PATH}`;
  const claude = await startClaude(box, folder, { PATH, API_TOKEN: 'hunter2' });

  claude.say('waiting');
  const alert = await until(() => JSON.parse(box.read('heard')));
  expect(alert).toMatchObject({ kind: 'needs-you', workspace: box.path(folder), message: expect.any(String) });
  await until(() => linesOf(box, 'desktop').includes(`Berth: ${folder}`));
  expect(await until(() => box.read('env'))).not.toMatch(/hunter2|BERTH_SESSION/);
  expect((await box.json(['ps'])).alerts).toEqual([alert]);
  expect((await box.berth(['ps'])).stdout).toContain(`${folder}: ${alert.message}. ${alert.remedy}`);
  expect(await briefLine(box)).toBe('1 session, 1 needs you (a_b___touch_pwned___x__n)\n');

  process.kill((await box.json(['daemon', 'status'])).pid, 'SIGKILL');
  expect((await listed(box, ({ alerts }) => alerts.length)).alerts).toEqual([alert]);
  claude.say('busy');
  expect(await follower.done).toMatchObject({
    status: 0,
    stdout: 'ready\nalert needs-you\nalert-ended needs-you\ndone\n',
  });
  expect(linesOf(box, 'heard')).toHaveLength(1);

  claude.say('waiting');
  await until(() => linesOf(box, 'heard').length === 2);
  claude.run.stdin.end();
  await listed(box, ({ alerts, sessions }) => alerts.length + sessions.length === 0);
});

test('--brief starts no supervisor', async () => {
  const box = new Box();
  expect((await box.berth(['ps', '--brief'])).stdout).toBe('0 sessions\n');
  expect(existsSync(box.berthHome) && (await box.json(['daemon', 'status'])).running).toBe(false);
  const session = await startSession(box);
  expect(await briefLine(box)).toBe('1 session\n');
  await session.end();
});
