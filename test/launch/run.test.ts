import { expect, test } from 'vitest';
import { alive, Box, need, until, which } from '../support/box.js';
import { Terminal } from '../support/terminal.js';

const COUNTER = `const fs = require('fs');
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2']) process.on(name, () => fs.appendFileSync('signals', name + '\\n'));
fs.writeFileSync('agent', String(process.pid));
setInterval(() => {}, 1000);`;

test('arguments, streams, other descriptors and the status pass through', async () => {
  const box = new Box();
  const words = ['a b', '', '--help', '--', '$(touch X)', "it's\n", 'é'];
  const script = 'printf "[%s]" "$@"; cat; echo error >&2; echo third >&3; exit 42';
  const outcome = await box.run(['sh', '-c', 'exec berth run sh -c "$@" 3>three', 'sh', script, 'sh', ...words], {
    input: 'input',
  });
  expect(outcome).toMatchObject({
    status: 42,
    stdout: `${words.map((word) => `[${word}]`).join('')}input`,
    stderr: 'error\n',
  });
  expect(box.read('three')).toBe('third\n');
});

test('an argument or a variable that is not UTF-8 arrives with its bytes', async () => {
  const { stdout } = await new Box().run([
    'sh',
    '-c',
    String.raw`V=$(printf '\376%%') berth run sh -c 'printf %s "$0$V"' "$(printf 'a\377b')" | od -An -tx1`,
  ]);
  expect(stdout.trim().split(/\s+/)).toEqual(['61', 'ff', '62', 'fe', '25']);
});

test.each([
  ['40 KB that ends in half a character', Buffer.from('é'.repeat(20_000)).subarray(0, -1)],
  ['120 KB of Latin-1', Buffer.from('-é%s\\n\n'.repeat(17_000), 'latin1')],
])('an argument and a variable of %s arrive with their bytes', async (_, bytes) => {
  const box = new Box();
  box.write('given', Buffer.concat([bytes, Buffer.from('x')]));
  const agent = 'printf %sx "$0" >argument; printf %sx "$V" >variable; echo $#; env | grep -a ^berth_';
  const script = `v=$(cat given); V=\${v%x} berth run sh -c '${agent}' "\${v%x}" $(seq 15000)`;
  expect(await box.run(['sh', '-c', script])).toMatchObject({ stdout: '15000\n', stderr: '' });
  expect((await box.run(['sh', '-c', 'cmp given argument && cmp given variable'])).status).toBe(0);
});

test('a missing command gives 127, and one that is not executable 126', async () => {
  const box = new Box();
  expect(await box.berth(['run', '--', 'no-such-agent'])).toMatchObject({
    status: 127,
    stderr: expect.stringMatching(/^berth: no-such-agent: command not found/),
  });
  expect((await box.berth(['run', box.write('data', '')])).status).toBe(126);
  expect((await box.json(['ps'])).sessions).toEqual([]);
});

test.each([
  [[], 'no command'],
  [['--call-memory', '4 gigs', 'true'], '4 GiB'],
  [['--call-tasks=0', 'true'], 'whole number'],
  [['--agent', 'nobody', 'true'], 'claude'],
  [['--frobnicate', 'true'], '--help'],
  [['--tree-memory'], 'needs a size'],
])('berth run %j is misuse', async (args, hint) => {
  expect(await new Box().berth(['run', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(hint) });
});

test.for(['bash', 'zsh'])("the session gets %s's exports", async (shell, context) => {
  need(context, which(shell), shell);
  const box = new Box();
  box.write(`${box.home}/.${shell}rc`, 'export FROM_RC=yes');
  const { stdout } = await box.berth(['run', 'sh', '-c', 'echo $FROM_RC'], { env: { SHELL: which(shell) } });
  expect(stdout).toBe('yes\n');
});

test('a signal reaches the agent once, whether it is sent to the process or to its group', async () => {
  const box = new Box();
  const run = box.start(['berth', 'run', 'node', '-e', COUNTER]);
  const agent = await box.pid('agent');
  let expected = '';
  for (const [target, signal] of [
    [run.pid, 'SIGINT'],
    [run.pid, 'SIGHUP'],
    [-run.pid, 'SIGINT'],
    [-run.pid, 'SIGTERM'],
    [run.pid, 'SIGUSR2'],
  ]) {
    process.kill(target, signal);
    expected += `${signal}\n`;
    await until(() => box.read('signals').length >= expected.length);
  }
  expect(box.read('signals')).toBe(expected);
  process.kill(agent, 'SIGKILL');
  expect((await run.done).signal).toBe('SIGKILL');
});

test('under nohup the agent ignores a hang-up', async () => {
  const box = new Box();
  const { stdout } = await box.run([
    'bash',
    '-c',
    `nohup node "$0" run sh -c 'kill -HUP $$ $PPID; echo survived'; :`,
    box.read('../bin/berth').split("'")[3],
  ]);
  expect(stdout).toBe('survived\n');
});

test('in a terminal the agent reads it, and Ctrl-Z, fg and Ctrl-C work', async (context) => {
  const box = new Box();
  box.write(
    'agent.sh',
    'echo $$ >agent; [ -t 0 ] && echo "on a terminal"; while read -r line; do [ "$line" = self ] && kill -STOP $$; echo "got $line"; done',
  );
  const terminal = new Terminal(context, box, ['env', 'PS1=$ ', 'bash', '--norc']);
  await terminal.enter('berth run sh agent.sh');
  await terminal.see('on a terminal');
  terminal.press('C-z');
  await terminal.see('Stopped');
  await terminal.enter('fg');
  await terminal.enter('one');
  await terminal.see('got one');
  // A terminal UI takes Ctrl-Z as a key, and stops only itself.
  await terminal.enter('self');
  await terminal.see(/Stopped[\s\S]*Stopped/);
  await terminal.enter('fg');
  await terminal.see('got self');
  terminal.press('C-c');
  const agent = await box.pid('agent');
  await until(() => !alive(agent));
  await terminal.enter('echo "status $?"');
  await terminal.see('status 130');
});

test('Ctrl-Z does not hang the terminal if it comes while the launcher starts a process', async (context) => {
  need(context, which('dash') && which('perl'), 'dash and perl');
  const box = new Box();
  box.write(
    'agent.pl',
    '$SIG{TSTP} = "IGNORE"; for (1 .. 1000) { kill "TSTP", 0; select undef, undef, undef, 0.0005 }',
  );
  const script = 'berth run perl agent.pl; status=$?; while [ $status -gt 128 ]; do fg; status=$?; done; exit $status';
  const terminal = new Terminal(context, box, ['dash', '-mc', script]);
  expect(await terminal.exited(60_000)).toBe(0);
});

test('every command has help, and an unknown one is misuse', async () => {
  const box = new Box();
  const { stdout } = await box.berth(['--help']);
  const commands = [...stdout.split('Commands:')[1].matchAll(/^ {2}(\w+)/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'help');
  expect(commands).toEqual(expect.arrayContaining(['run', 'ps', 'stop', 'keep', 'log', 'daemon']));
  for (const name of commands) {
    expect(await box.berth([name, '--help'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`Usage: berth ${name}`),
    });
  }
  expect(await box.berth(['frobnicate'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^berth: unknown command/),
  });
});

test("an agent that looks for `node` by name finds none of Berth's processes", async () => {
  const script =
    'ps -o comm=,args= -p $PPID --ppid $PPID -p "$(berth daemon status --json | sed "s/.*\\"pid\\":\\([0-9]*\\).*/\\1/")"';
  const { stdout } = await new Box().berth(['run', 'sh', '-c', script]);
  expect(stdout.match(/^\S+/gm).sort()).toEqual(['berth-helper', 'berth-superviso', 'sh', 'sh']);
  expect(stdout).not.toContain('node');
});
