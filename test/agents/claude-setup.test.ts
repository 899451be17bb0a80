import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { alive, type Box, dispose, PACKAGE, until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { claudeMachine, hook } from './claude-plain.js';

const SENTINEL = 'made-up-sentinel-value';
const SESSION_ID = expect.stringMatching(/^\w{7}$/);
const LEFTOVER = "setsid sh -c 'echo $$ >leftover; exec sleep 600' >/dev/null 2>&1 & true";

function writeRc(box: Box) {
  box.write(join(box.home, 'tools/rc-tool'), '#!/bin/sh\necho "tool $FROM_RC"\n', 0o755);
  const rc = `export PATH="$HOME/tools:$PATH" FROM_RC=${SENTINEL.slice(0, 4)}"${SENTINEL.slice(4)}" SHARED=rc\n`;
  for (const name of ['.bash_profile', '.bashrc', '.zshrc']) box.write(join(box.home, name), rc);
}

function filesHolding(directory: string, text: string): string[] {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => {
      try {
        return readFileSync(file, 'latin1').includes(text);
      } catch (error) {
        // The supervisor removes a call's file when it retires the call.
        if (error.code === 'ENOENT') return false;
        throw error;
      }
    });
}

test.for(['bash', 'zsh'])(
  'a plain claude under %s has the environment, a session, and clean-up',
  async (shell, context) => {
    const start = hook('echo \'export PATH=/from-hook:$PATH\' >>"$CLAUDE_ENV_FILE"');
    const { box, agents, setup, play } = await claudeMachine(context, { hooks: { SessionStart: start } });
    box.env.SHELL = `/usr/bin/${shell}`;
    writeRc(box);
    await setup();
    const talk = agents.conversation();
    const [path, tool, session, commandLines] = await play(
      [
        'echo $PATH',
        `rc-tool | wc -c; ${LEFTOVER}`,
        'echo $BERTH_SESSION',
        'ps -eo args | grep -c "up-sentine[l]"; true',
      ],
      talk,
    );
    const entries = path.split(':');
    expect(entries[0]).toContain('/integrations/stand-ins/');
    expect(entries.find((entry) => !entry.includes('/integrations/stand-ins/'))).toBe('/from-hook');
    expect(entries.filter((entry) => entry === join(box.home, 'tools') || entry === agents.bin)).toHaveLength(2);
    expect([tool, session, commandLines]).toEqual([`${`tool ${SENTINEL}\n`.length}`, SESSION_ID, '0']);
    expect(filesHolding(box.root, SENTINEL)).toEqual([]);
    const [state] = await play(['echo $BERTH_STATE'], talk);
    const inMemory = realpathSync(join(state, 'sessions', session, 'variables'));
    expect(statSync(inMemory).mode & 0o777).toBe(0o600);

    const leftover = await box.pid('leftover');
    expect(alive(leftover)).toBe(true);
    talk.child.kill('SIGKILL');
    await until(() => !alive(leftover) && !existsSync(inMemory));
  },
);

test("with the launcher, a stdio MCP server finds a tool that is only on the rc file's PATH, and keeps its own variables", async (context) => {
  const { box, setup, play } = await claudeMachine(context);
  writeRc(box);
  const script = 'rc-tool >>mcp 2>&1; echo "$SHARED $BERTH_SESSION" >>mcp';
  const server = { command: 'sh', args: ['-c', script], env: { SHARED: 'own' } };
  const flags = ['--mcp-config', box.write('mcp.json', JSON.stringify({ mcpServers: { server } }))];
  const seen = async () => {
    rmSync(box.path('mcp'), { force: true });
    const wait = () => until(() => box.read('mcp').includes('own')).then(() => 'echo $BERTH_SESSION');
    const [session] = await play([wait], flags);
    return [box.read('mcp'), session];
  };
  expect((await seen())[0]).toContain('not found');
  await setup();
  box.env.PATH = `${join(box.home, '.local/share/berth/bin')}:${box.env.PATH}`;
  const [text, session] = await seen();
  expect(text).toContain(`tool ${SENTINEL}\nown ${session}\n`);
});

test('allow and deny rules give the same decisions before and after setup', async (context) => {
  const permissions = { allow: ['Bash(touch allowed*)'], deny: ['Bash(touch denied*)'] };
  const { box, agents, setup } = await claudeMachine(context, { permissions });
  const decisions = async () => {
    agents.steps(['touch allowed', 'touch denied', 'mkfifo unlisted', 'ls']);
    await box.run(['claude', '-p', 'RUN:go', '--permission-mode', 'default']);
    return agents.log.map(({ isError, output }) => [isError, output]);
  };
  const before = await decisions();
  expect(before.map(([isError]) => isError)).toEqual([false, true, true, false]);
  await setup();
  expect(await decisions()).toEqual(before);
});

test('a plain claude that a plain claude starts is a session of the same tree', async (context) => {
  const { box, agents, setup, play } = await claudeMachine(context);
  writeRc(box);
  await setup();
  agents.steps(['rc-tool', 'berth ps --json >listing; echo $BERTH_SESSION'], 'inner');
  const [outer] = await play(['echo $BERTH_SESSION', agents.line('claude', 'inner')]);
  const [tool, inner] = agents.results('inner');
  expect(tool).toBe(`tool ${SENTINEL}`);
  expect(JSON.parse(box.read('listing')).sessions).toMatchObject([{ id: outer }, { id: inner, parent: outer }]);
});

test('settings with a comment, which Claude Code ignores, bring a warning, and the launcher still works', async (context) => {
  const { box, agents, play } = await claudeMachine(context);
  box.write(join(box.home, '.claude/settings.json'), '{/*c*/"model":"m"}');
  expect((await box.berth(['setup', 'claude'])).stdout).toContain('unless it is plain JSON');
  expect(await play(['echo "[$BERTH_CALL]"'])).toEqual(['[]']);
  const talk = agents.conversation([join(box.home, '.local/share/berth/bin/claude')]);
  expect(await play(['echo "[$BERTH_CALL]"'], talk)).toEqual([expect.stringMatching(/\[\d+\]/)]);
  expect(talk.messages.filter(({ subtype }) => subtype === 'hook_started')).toHaveLength(2);
});

test('the start hook does not wait for a slow rc file, and the first call does', async (context) => {
  const { box, agents, setup, play } = await claudeMachine(context);
  const rc = `until [ -e ${box.path('started')} ]; do sleep 0.05; done; export SLOW=arrived\n`;
  box.write(join(box.home, '.bash_profile'), rc);
  box.config('[env]\ntimeout = "60s"\n');
  await setup();
  // The model is asked only once the start hooks have returned.
  const step = () => box.write('started', '') && 'echo $SLOW';
  expect(await play([step], agents.conversation())).toEqual(['arrived']);
});

test('a cap stops one call of a plain claude, and the model is told', async (context) => {
  const { box, setup, play } = await claudeMachine(context);
  box.config('[limits]\ncall_memory = "100M"\n');
  await setup();
  const hog = `node -e 'const held = Buffer.alloc(200e6, 1); setTimeout(() => held, 60000)'`;
  expect(await play([hog, 'echo alive'])).toEqual([expect.stringMatching(/berth: .*memory/), 'alive']);
});

test.for(['settings', 'environment'])(
  "with setup and the launcher together, all happens once, and a prefix from the user's %s runs",
  async (place, context) => {
    const { box, agents, setup } = await claudeMachine(context);
    const prefix = box.write('my prefix', '#!/bin/sh\nMINE=x$MINE exec bash -c "$1"\n', 0o755);
    const env = { CLAUDE_CODE_SHELL_PREFIX: prefix };
    if (place === 'settings') box.write(join(box.home, '.claude/settings.json'), JSON.stringify({ env }));
    else Object.assign(box.env, env);
    await setup();
    for (const program of ['claude', join(box.home, '.local/share/berth/bin/claude')]) {
      const talk = agents.conversation([program]);
      agents.steps([
        'echo $MINE; ls $BERTH_STATE/sessions/$BERTH_SESSION/calls | wc -l; berth ps --json | grep -o \'"protection"\' | wc -l',
      ]);
      await talk.say('RUN:go');
      expect(agents.results()).toEqual(['x\n1\n1']);
      expect(talk.messages.filter(({ subtype }) => subtype === 'hook_started')).toHaveLength(2);
      await talk.end();
      await until(async () => !(await box.berth(['ps', '--json'])).stdout.includes('"protection"'));
    }
  },
);

test('/clear, compaction and a fork stop nothing, and steady calls start no Node', async (context) => {
  const { box, agents, setup, play } = await claudeMachine(context, {
    hooks: { SessionStart: hook('echo export A=1 >>"$CLAUDE_ENV_FILE"') },
  });
  await setup();
  const command = join(box.home, '.local/share/berth/berth');
  box.write(command, box.read(command).replace('\n', `\necho . >>${box.path('node-starts')}\n`));
  const talk = agents.conversation();
  const [session] = await play([`echo $BERTH_SESSION; ${LEFTOVER}`], talk);
  for (const turn of ['/compact', '/clear']) {
    await talk.say(turn);
    expect(await play(['echo $BERTH_SESSION', 'true'], talk)).toEqual([session, expect.anything()]);
  }
  const starts = box.read('node-starts');
  await play(['true', 'false', 'echo E2BIG; false', 'cd /'], talk);
  expect(box.read('node-starts')).toBe(starts);
  expect(await play(['echo $BERTH_SESSION'], ['--continue', '--fork-session'])).toEqual([SESSION_ID]);
  await until(async () => (await box.json(['ps'])).sessions.length === 1);
  expect(alive(await box.pid('leftover'))).toBe(true);
});

test('calls succeed with the supervisor frozen or killed, and with the package removed', async (context) => {
  const { box, agents, play } = await claudeMachine(context);
  writeRc(box);
  const copy = box.path('package');
  for (const name of ['package.json', 'dist', 'shell', 'integrations']) {
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(PACKAGE, 'node_modules'), join(copy, 'node_modules'));
  await box.run(['node', join(copy, 'dist/berth.cjs'), 'setup', 'claude']);
  const talk = agents.conversation();
  const withEnvironment = [`tool ${SENTINEL}`];
  expect(await play(['rc-tool'], talk)).toEqual(withEnvironment);

  const { pid } = await box.json(['daemon', 'status']);
  process.kill(pid, 'SIGSTOP');
  // It is replaced unasked, unless these calls are quicker.
  onTestFinished(() => dispose(pid));
  expect(await play(['rc-tool'], talk)).toEqual(withEnvironment);
  expect(await play(['echo new session'])).toEqual(['new session']);
  dispose(pid);
  expect(await play(['rc-tool'], talk)).toEqual(withEnvironment);

  await box.berth(['daemon', 'stop']);
  for (const path of [copy, box.berthHome]) rmSync(path, { recursive: true });
  expect(await play(['echo still'], talk)).toEqual(['still']);
  const later = agents.conversation();
  expect(await play(['echo one', 'echo two'], later)).toEqual(['one', 'two']);
  expect(JSON.stringify(later.messages)).toContain("can't find the berth-supervisor package");
});

test.for(['after setup', 'under berth run'])(
  '%s, a task that moves to the background lives as long as its new session',
  async (way, context) => {
    const { box, agents, setup } = await claudeMachine(context);
    if (way === 'after setup') await setup();
    agents.skipOnboarding();
    agents.steps([{ tool: 'Bash', input: { command: 'echo $$ >task; exec sleep 600', run_in_background: true } }]);
    const program = way === 'after setup' ? ['claude'] : ['berth', 'run', 'claude'];
    const terminal = new Terminal(context, box, [...program, '--permission-mode', 'default', '--allowedTools', 'Bash']);
    onTestFinished(async () => void (await box.run(['claude', 'daemon', 'stop', '--any'])));
    const started = terminal.pid;
    await terminal.see('? for shortcuts');
    await terminal.enter('RUN:go');
    const task = await box.pid('task');
    await terminal.see('still running');
    await terminal.enter('/exit');
    await terminal.see('Move to background');
    await until(() => {
      if (!/❯ 2\./.test(terminal.screen())) terminal.press('Down');
      return terminal.see(/❯ 2\./, 1000);
    });
    terminal.press('Enter');
    await until(() => !alive(started));

    await until(async () => (await box.berth(['log'])).stdout.includes('handed its processes'), 60_000);
    expect(alive(task)).toBe(true);
    const [successor] = JSON.parse((await box.run(['claude', 'agents', '--json'])).stdout);
    // kill -9 leaves Claude Code no chance to stop the task itself.
    process.kill(successor.pid, 'SIGKILL');
    await until(() => !alive(task));
    await until(async () => /stopped .*sleep 600/.test((await box.berth(['log'])).stdout));
  },
);
