import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Agents, FINAL_TEXT } from '../support/agents.js';
import { alive, Box, until } from '../support/box.js';
import { LOADS } from '../support/limits.js';
import { allGone, awaitFiles, killAll, living, sleeper } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';

async function setUp(context) {
  const box = new Box();
  const agents = await Agents.start(context, box, 'claude');
  box.write(`${box.home}/.bashrc`, 'export ONLY_IN_RC=from-rc');
  box.config('[cleanup]\ngrace = "500ms"');
  return { box, agents };
}

const ESCAPEES = `nohup ${sleeper('nohup')} & setsid ${sleeper('setsid')} & (setsid env -i ${sleeper('emptied')} &)
  ${awaitFiles('nohup', 'setsid', 'emptied')}; echo $CLAUDE_PID >agent`;

test.for(['exit', 'SIGTERM', 'SIGHUP', 'SIGKILL'])(
  'after %s, calls, MCP servers and hook daemons are gone',
  async (ending, context) => {
    const { box, agents } = await setUp(context);
    const hook = { type: 'command', command: `setsid ${sleeper('hooked')} &` };
    const settings = JSON.stringify({ hooks: { SessionStart: [{ hooks: [hook] }] } });
    box.write(`${box.home}/.claude/settings.json`, settings);
    // It hands the protocol to nobody, so the agent gives up on it, and its child ignores the end of input.
    const server = { command: 'sh', args: ['-c', `setsid ${sleeper('mcp')} &`] };
    const mcp = box.write('mcp.json', JSON.stringify({ mcpServers: { server } }));
    box.start(['sh', '-c', sleeper('twin')]);
    const leftovers = ['nohup', 'setsid', 'emptied', 'hooked', 'mcp'];
    let before: string[];
    agents.steps([
      ESCAPEES,
      'echo $ONLY_IN_RC; kill -0 $(cat setsid) && echo still up',
      async () => {
        before = await living(box, leftovers);
        if (ending === 'exit') return;
        const agent = await box.pid('agent');
        process.kill(agent, ending);
        await until(() => !alive(agent));
      },
    ]);
    const { stderr } = await box.berth(['run', ...agents.argv('claude'), '--mcp-config', mcp]);
    expect(agents.results()[1]).toBe('from-rc\nstill up');
    expect(before).toEqual(leftovers);
    expect(await living(box, [...leftovers, 'twin'])).toEqual(['twin']);
    expect(stderr).toMatch(/berth: stopped \d+ leftover processes/);
    expect(box.read(`${box.home}/.claude/settings.json`)).toBe(settings);
    await killAll(box, ['twin']);
  },
);

test.for(['environment', 'settings'])(
  "a prefix in the user's %s keeps working, and a cap is explained",
  async (place, context) => {
    const { box, agents } = await setUp(context);
    const env = {
      CLAUDE_CODE_SHELL_PREFIX: box.write('their prefix', '#!/bin/sh\nTHEIRS=$THEIRS+ exec bash -c "$1"', 0o755),
    };
    if (place === 'settings') box.write(`${box.home}/.claude/settings.json`, JSON.stringify({ env }));
    agents.steps(['echo "$THEIRS"; mkdir sub; cd sub', `${LOADS}/hog 300`, 'basename "$PWD"']);
    await box.berth(['run', '--call-memory', '100M', ...agents.argv('claude')], {
      env: place === 'settings' ? {} : env,
    });
    const [theirs, capped, after] = agents.results();
    expect([theirs, after]).toEqual(['+', 'sub']);
    expect(capped).toMatch(/\nberth: this command was stopped at the call's memory limit of 100 MiB .*$/);
    const calls = (await box.json(['log'])).filter(({ event }) => event === 'capped');
    expect(calls.map(({ command }) => command)).toEqual(['hog …']);
  },
);

test("a nested `claude -p` leaves the parent's server running, and kill -9 of it clears only its own", async (context) => {
  const { box, agents } = await setUp(context);
  const seen = {};
  agents.steps([`setsid ${sleeper('first')} & ${awaitFiles('first')}`], 'ends');
  agents.steps(
    [
      `setsid ${sleeper('second')} & ${awaitFiles('second')}; echo $CLAUDE_PID >nested`,
      async () => {
        seen.sessions = (await box.json(['ps'])).sessions;
        process.kill(await box.pid('nested'), 'SIGKILL');
      },
    ],
    'killed',
  );
  const look = (name) => async () => {
    await allGone(box, [name]);
    seen[name] = await living(box, ['server']);
  };
  agents.steps([
    `${sleeper('server')} &`,
    agents.line('claude', 'ends'),
    () => look('first')().then(() => agents.line('claude', 'killed')),
    () => look('second')().then(() => 'echo parent goes on'),
  ]);
  await box.berth(['run', ...agents.argv('claude')]);
  expect(agents.results().at(-1)).toBe('parent goes on');
  const [root, nested] = seen.sessions;
  expect(seen).toMatchObject({ first: ['server'], second: ['server'] });
  expect(nested).toMatchObject({ parent: root.id, tree: root.id, pid: await box.pid('nested') });
  expect(await living(box, ['server'])).toEqual([]);
});

test('it keeps working after kill -9 of the supervisor, and the clean-up is finished', async (context) => {
  const { box, agents } = await setUp(context);
  agents.steps([
    ESCAPEES,
    async () => {
      process.kill((await box.json(['daemon', 'status'])).pid, 'SIGKILL');
      return 'echo works';
    },
  ]);
  expect((await box.berth(['run', ...agents.argv('claude')])).status).toBe(0);
  expect(agents.results()[1]).toBe('works');
  expect(await living(box, ['nohup', 'setsid', 'emptied'])).toEqual([]);
});

test("Claude Code's own memory limit is detected", async (context) => {
  const { box, agents } = await setUp(context);
  agents.steps([': >ran']);
  const { stderr } = await box.berth(['run', ...agents.argv('claude')], {
    env: { CLAUDE_CODE_TOOL_MEMORY_LIMIT: '4G' },
  });
  expect([existsSync(box.path('ran')), stderr]).toEqual([
    true,
    expect.stringContaining('leaves cgroups to Claude Code'),
  ]);
});

test("inside Claude Code's sandbox a call works, and the gap is reported", async (context) => {
  const { box, agents } = await setUp(context);
  box.write(
    `${box.home}/.claude/settings.json`,
    JSON.stringify({ sandbox: { enabled: true, failIfUnavailable: true } }),
  );
  agents.steps([`echo "sandbox $SANDBOX_RUNTIME $ONLY_IN_RC"; echo in >inside; ${awaitFiles('seen')}`]);
  const run = box.berth(['run', ...agents.argv('claude')]);
  await until(() => box.read('inside'));
  await box.berth(['ps']);
  box.write('seen', 'yes');
  expect((await run).stderr).toContain("only the tree's ceiling covers them");
  expect(agents.results()).toEqual(['sandbox 1 from-rc']);
});

test("in its terminal UI a call sees the rc file's variable, and /exit cleans up", async (context) => {
  const { box, agents } = await setUp(context);
  agents.skipOnboarding();
  agents.steps([`echo $ONLY_IN_RC; (setsid ${sleeper('left')} &); ${awaitFiles('left')}`]);
  const argv = ['berth', 'run', 'claude', '--permission-mode', 'bypassPermissions'];
  box.write(`${box.home}/.claude/settings.json`, JSON.stringify({ skipDangerousModePermissionPrompt: true }));
  const terminal = new Terminal(context, box, ['sh', '-c', '"$@"; echo "status $?"; exec cat', 'sh', ...argv]);
  await terminal.see('❯');
  await terminal.enter('RUN:go');
  await terminal.see(FINAL_TEXT);
  await terminal.enter('/exit');
  expect(await terminal.see('status 0')).toContain('berth: stopped 1 leftover process (sleep)');
  expect([agents.results(), await living(box, ['left'])]).toEqual([['from-rc'], []]);
});
