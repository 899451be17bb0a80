import { describe, expect, test } from 'vitest';
import { alive, until } from '../../support/box.js';
import { allGone, awaitFiles, living, MARKS, scenarioBox, sleeper, startSession } from '../../support/scenario.js';
import { call, clientOf, peer } from './scene.js';

/** A server that answers over a second after its start counts as at work, and would otherwise get minutes to finish. */
const BRIEF = '[cleanup]\nlinger = "500ms"\nfinish = "500ms"\n';
const logOf = async (box) => (await box.berth(['log'])).stdout;

describe.each(MARKS)('with %s marks', (marks) => {
  test.for(['tcp', 'db.sock'])(
    'a server with a client on %s lingers with all that it runs, until the client has gone',
    async (address) => {
      const box = scenarioBox(marks, BRIEF);
      const used = `(${sleeper('worker')} & exec ${peer(box, 'used', address)}) &`;
      box.write(
        'call.sh',
        `${used} ${peer(box, 'unused')} & ${sleeper('idle')} & ${awaitFiles('worker', 'used', 'unused', 'idle')}`,
      );
      const session = await startSession(box, '"$BERTH_SHELL" call.sh');
      const client = await clientOf(box, 'used');
      await session.end();
      expect(await living(box, ['used', 'worker', 'unused', 'idle'])).toEqual(['used', 'worker']);
      expect(await client.echo('still there')).toBe('still there');
      expect(await logOf(box)).toMatch(/used\.cjs.* stays while it is in use/);
      client.hangUp();
      await allGone(box, ['used', 'worker']);
      await until(async () => /stopped used\.cjs .*nobody needed it for/.test(await logOf(box)));
    },
  );

  test('a server lingers while its workspace has a session, and a session elsewhere does not count', async () => {
    const box = scenarioBox(marks, BRIEF);
    box.write('../elsewhere/file', '');
    const elsewhere = box.start(['berth', 'run', '--no-env', 'sh', '-c', 'echo $$ >agent; exec cat'], {
      cwd: box.path('../elsewhere'),
    });
    await box.pid('../elsewhere/agent');
    const second = await startSession(box, '', { name: 'second' });
    const first = await startSession(box, call(`${peer(box, 'server')} & ${awaitFiles('server')}`));
    await first.end();
    expect(await logOf(box)).toContain('stays while its workspace has a session');
    expect(await living(box, ['server'])).toEqual(['server']);
    await second.end();
    await allGone(box, ['server']);
    elsewhere.stdin.end();
    await elsewhere.done;
  });

  test('two servers that talk only to each other go, and both stay for as long as one has a client', async () => {
    const box = scenarioBox(marks, BRIEF);
    const pair = (one, other) =>
      call(`${peer(box, one, 'tcp', other)} & ${peer(box, other, 'tcp', one)} & ${awaitFiles(one, other)}`);
    const session = await startSession(box, `${pair('a', 'b')}; ${pair('app', 'db')}`);
    const client = await clientOf(box, 'app');
    await session.end();
    expect(await living(box, ['a', 'b', 'app', 'db'])).toEqual(['app', 'db']);
    client.hangUp();
    await allGone(box, ['app', 'db']);
  });

  test("what lingers is on record across the supervisor's crash, and stays under its cap", async () => {
    const box = scenarioBox(marks);
    const flags = ['--call-memory', '150M'];
    const session = await startSession(box, call(`${peer(box, 'server')} & ${awaitFiles('server')}`), { flags });
    await clientOf(box, 'server');
    await session.end();
    const { pid } = await box.json(['daemon', 'status']);
    process.kill(pid, 'SIGKILL');
    await until(() => !alive(pid));
    await box.berth(['ps']);
    expect(await living(box, ['server'])).toEqual(['server']);
    process.kill(await box.pid('server'), 'SIGUSR2');
    await allGone(box, ['server']);
    await until(async () => (await logOf(box)).includes('memory cap of 150 MiB'));
  });
});

test("a server's log filter stays with it, since the server would die of the broken pipe", async () => {
  const box = scenarioBox('native', BRIEF);
  const server = peer(box, 'server').replace('>/dev/null', '');
  box.write(
    'call.sh',
    `${server} | sh -c 'echo $$ >filter; exec cat' >/dev/null 2>&1 &\n${awaitFiles('server', 'filter')}`,
  );
  const session = await startSession(box, '"$BERTH_SHELL" call.sh');
  const client = await clientOf(box, 'server');
  await session.end();
  expect(await living(box, ['server', 'filter'])).toEqual(['server', 'filter']);
  client.hangUp();
  await allGone(box, ['server', 'filter']);
});

test.for([
  ['`linger = 0`', '[cleanup]\nlinger = 0\n', (_box, session) => session.end()],
  ['`berth stop`', '', (box, session) => box.berth(['stop', session.id])],
])('with %s, a server in use goes at once', async ([, config, end]) => {
  const box = scenarioBox('native', config);
  const session = await startSession(box, call(`${peer(box, 'server')} & ${awaitFiles('server')}`));
  await clientOf(box, 'server');
  await end(box, session);
  expect(await living(box, ['server'])).toEqual([]);
});

describe("what Claude Code's hooks started", () => {
  const flags = ['--agent', 'claude'];
  const hook = (command: string, variables = '') => `CLAUDE_PID=$$ CLAUDE_PROJECT_DIR=$PWD ${variables} ${command} &`;
  const AT_START = 'CLAUDE_ENV_FILE=/x/sessionstart-hook-0.sh';
  // The launcher puts its own flags before the agent's arguments, which bash would refuse.
  async function startClaude(box, script: string, name = 'agent', cwd = box.cwd) {
    const agent = box.write(`${name}.sh`, `#!/bin/bash\n${script}\necho $$ >${box.path(name)}; exec cat\n`, 0o755);
    const run = box.start(['berth', 'run', '--no-env', ...flags, agent], { cwd });
    await box.pid(name);
    return () => run.stdin.end() && run.done;
  }

  test("an end hook's worker has time to finish, which a call's leftover and an MCP server have not", async () => {
    const box = scenarioBox('native');
    box.write('worker.sh', `echo $$ >worker; ${awaitFiles('go')}; echo finished >result`);
    box.write('call.sh', `${sleeper('left')} &`);
    const end = await startClaude(
      box,
      `${hook('setsid sh worker.sh >/dev/null 2>&1')} ${hook(sleeper('daemon'), AT_START)}
       CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS=x ${sleeper('mcp')} & "$BERTH_SHELL" call.sh; ${awaitFiles('worker', 'daemon', 'mcp', 'left')}`,
    );
    await end();
    expect(await living(box, ['worker', 'daemon', 'mcp', 'left'])).toEqual(['worker']);
    box.write('go', 'now');
    await until(() => box.read('result') === 'finished\n');
  });

  test('a worker that does not finish in its time is stopped', async () => {
    const box = scenarioBox('native', '[cleanup]\nfinish = "2s"\n');
    await (await startClaude(box, `${hook(sleeper('worker'))} ${awaitFiles('worker')}`))();
    await allGone(box, ['worker']);
    await until(async () => /stopped sleep .*did not finish/.test(await logOf(box)));
  });

  test("a start hook's daemon lingers while any session of that agent lives", async () => {
    const box = scenarioBox('native', BRIEF);
    const endOther = await startClaude(box, '', 'other', box.home);
    const generic = await startSession(box, '', { name: 'generic' });
    await (await startClaude(box, `${hook(sleeper('daemon'), AT_START)} ${awaitFiles('daemon')}`))();
    expect(await logOf(box)).toContain('stays while a claude session runs');
    expect(await living(box, ['daemon'])).toEqual(['daemon']);
    await endOther();
    await allGone(box, ['daemon']);
    await generic.end();
  });
});
