// The process that the user starts by an agent's name, after setup.
import { readFileSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { alive, Box, until } from '../support/box.js';
import { installWithoutHelper } from './without-helper.js';

const isStopped = (pid: number): boolean => /\) T /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));

/** `claude` is bash here. The supervisor is running. */
async function machine() {
  const box = new Box();
  const real = box.write('../real/claude', readFileSync('/bin/bash'), 0o755);
  const shared = join(box.home, '.local/share/berth');
  box.env.PATH = [join(shared, 'bin'), dirname(real), box.env.PATH].join(':');
  await box.berth(['setup', 'claude']);
  await box.berth(['run', 'true']);
  async function start(script: string) {
    const launcher = box.start(['env', 'claude', '-c', `${script}; echo $$ >agent; while :; do sleep 0.02; done`]);
    const agent = await box.pid('agent');
    await until(async () => (await box.run(['pgrep', '-P', String(launcher.pid), 'berth-helper'])).stdout);
    return { launcher, agent };
  }
  return { box, real, shared, start };
}

test("it has the agent's name, and a KILL ends the agent and what that left", async () => {
  const { box, start } = await machine();
  const { launcher, agent } = await start('sleep 300 & echo $! >left');
  expect((await box.run(['ps', '-o', 'comm=,args=', String(launcher.pid)])).stdout).toMatch(/^claude +claude -c sleep/);
  launcher.kill('SIGKILL');
  const left = await box.pid('left');
  await until(() => !alive(agent) && !alive(left));
});

test('every signal reaches the agent once, whether it is sent to the process or to its group', async () => {
  const { box, start } = await machine();
  const names = 'HUP INT QUIT ABRT USR1 SEGV USR2 PIPE ALRM TERM CONT URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS'.split(
    ' ',
  );
  const { launcher } = await start(`for name in ${names.join(' ')}; do trap "echo $name >>signals" $name; done`);
  let expected = '';
  for (const name of names) {
    for (const target of [launcher.pid, -launcher.pid]) {
      process.kill(target, constants.signals[`SIG${name}`]);
      expected += `${name}\n`;
      await until(() => box.read('signals').length >= expected.length);
    }
  }
  expect(box.read('signals')).toBe(expected);
});

test('STOP and CONT have the same effect on both processes, whichever gets them', async () => {
  const { start } = await machine();
  const { launcher, agent } = await start(':');
  const both = [launcher.pid, agent];
  for (const [stopped, continued] of [
    both.map(() => launcher.pid),
    both.map(() => agent),
    [-launcher.pid, launcher.pid],
  ]) {
    process.kill(stopped, 'SIGSTOP');
    await until(() => both.every(isStopped));
    process.kill(continued, 'SIGCONT');
    await until(() => !both.some(isStopped));
  }
});

test('with its twin killed, it still passes signals on, and a KILL still ends the agent', async () => {
  const { box, start } = await machine();
  const { launcher, agent } = await start('trap "echo got >signals" TERM');
  const twin = Number((await box.run(['pgrep', '-P', String(launcher.pid), 'berth-helper'])).stdout);
  process.kill(twin, 'SIGKILL');
  await until(() => !alive(twin));
  launcher.kill('SIGTERM');
  await until(() => box.read('signals'));
  launcher.kill('SIGKILL');
  await until(() => !alive(agent));
});

test('limits, ignored signals, descriptors and a death by signal pass unchanged', async () => {
  const { box, real } = await machine();
  const show = `grep -E "^Sig(Ign|Blk)" /proc/self/status; grep -v locks /proc/$$/limits; ls /proc/$$/fd; kill -USR2 $$`;
  const run = (agent: string) =>
    box.run(['bash', '-c', `ulimit -Sn 512; trap '' INT PIPE; exec 7</dev/null; exec ${agent} -c '${show}'`]);
  const [bare, launched] = [await run(real), await run('claude')];
  expect(bare).toMatchObject({ signal: 'SIGUSR2', stdout: expect.stringMatching(/open files +512/) });
  expect(launched).toEqual(bare);
});

test('with a warm supervisor, neither a launch nor a hook needs Node, and the closing line comes before the exit', async () => {
  const { box, shared } = await machine();
  box.write(join(shared, 'berth'), `#!/bin/sh\necho "$*" >>${box.path('node-started')}\n`, 0o755);
  box.write('node-started', '');
  const fire = (event: string, mode: string) =>
    `echo '{"session_id":"B","hook_event_name":"${event}","error":"Exit code 1"}' | ${shared}/claude/berth-hook ${mode}`;
  const steps = [
    'export CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=B',
    fire('SessionStart', 'start'),
    `echo 'export K=1' >~/.claude/session-env/B/sessionstart-hook-0.sh`,
    fire('UserPromptSubmit', 'prompt'),
    `"$CLAUDE_CODE_SHELL" -c 'sleep 300 & echo "call $BERTH_CALL" && pwd -P >| cwd'`,
    fire('PostToolUseFailure', 'failure'),
    fire('SessionEnd', 'end'),
  ];
  const { stdout } = await box.run(['bash', '-c', 'claude -c "$0" >out 2>&1; cat out', steps.join('\n')]);
  expect(stdout).toMatch(/"additionalContext".*\n?[\s\S]*call \d+\n[\s\S]*berth: stopped 1 leftover process/);
  expect(box.read('node-started')).toBe('');
});

test("with Berth's command gone and no supervisor, the agent starts and one line says so", async () => {
  const { box, shared } = await machine();
  await box.berth(['daemon', 'stop']);
  rmSync(join(shared, 'berth'));
  expect(await box.run(['env', 'claude', '-c', 'echo ran'])).toMatchObject({
    stdout: 'ran\n',
    stderr: expect.stringMatching(/^berth: .* not supervised.*\n$/),
  });
});

test('without setup, an agent that the agent itself starts by name is refused at the depth limit', async () => {
  const box = new Box();
  box.config('[limits]\nmax_depth = 2\n');
  box.write('../bin/codex', '#!/bin/sh\n[ "$1" = --help ] && exit\necho level; [ -z "$OUTER" ] || codex exec\n', 0o755);
  const { stdout, stderr } = await box.berth(['run', 'codex', 'exec'], { env: { OUTER: '1' } });
  expect([stdout, stderr]).toEqual(['level\nlevel\n', expect.stringContaining('depth limit of 2 is reached')]);
});

test('an agent that ends just as the supervisor is killed still has its leftovers stopped', async () => {
  const { box } = await machine();
  for (let round = 0; round < 3; round++) {
    const { pid } = await box.json(['daemon', 'status']);
    const { stderr } = await box.run(['env', 'claude', '-c', `sleep 300 & berth ps >/dev/null; kill -9 ${pid}`]);
    expect(stderr).toMatch(/^berth: stopped 1 leftover process/);
  }
});

test('without the helper, a launcher still gives a session and its clean-up, and says what is off', async () => {
  const box = new Box();
  installWithoutHelper(box);
  box.write('../bin/gemini', '#!/bin/sh\nsleep 300 & "$BERTH_SHELL" -c "echo $BERTH_SESSION $1"; exit 7\n', 0o755);
  await box.run(['berth', 'setup', 'gemini']);
  expect(await box.run([join(box.home, '.local/share/berth/bin/gemini'), 'word'])).toMatchObject({
    status: 7,
    stdout: expect.stringMatching(/^\w{7} word\n$/),
    stderr: expect.stringMatching(/^berth: the caps per call are off.*\nberth: stopped 1 leftover process.*\n$/),
  });
});

test("a project's settings that are a pipe or a device hold up neither the launch nor the supervisor", async () => {
  const { box } = await machine();
  await box.run([
    'sh',
    '-c',
    'mkdir .claude; mkfifo .claude/settings.json; ln -s /dev/zero .claude/settings.local.json',
  ]);
  const outcome = await box.run(['env', 'claude', '-c', 'echo $BERTH_SESSION']);
  expect(outcome).toMatchObject({ stdout: expect.stringMatching(/^\w{7}\n$/), stderr: '' });
});
