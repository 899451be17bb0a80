import { appendFileSync, chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeMachine, hook } from './claude-plain.js';

const TOO_LONG = expect.stringContaining('E2BIG');
const COUNT = 'echo . >>starts; echo "export START=$(wc -l <starts)" >>"$CLAUDE_ENV_FILE"';
const REPEATS = `yes "export A='x'" | head -n 11000 >>"$CLAUDE_ENV_FILE"; ${COUNT}`;
const DISTINCT = `seq 3500 | sed "s/.*/export V&='0123456789abcdef0123456789'/" >>"$CLAUDE_ENV_FILE"; ${COUNT}`;

test('without Berth, a hook that appends 140 KB stops every call', async (context) => {
  const { play } = await claudeMachine(context, { hooks: { SessionStart: hook(REPEATS) } });
  expect(await play(['echo $A'])).toEqual([TOO_LONG]);
});

test.for([
  ['repeated exports', 'after setup', REPEATS, 'x'],
  ['distinct exports', 'after setup', DISTINCT, '0123456789abcdef0123456789'],
  ['repeated exports', 'under berth run', REPEATS, 'x'],
])('140 KB of %s at every start, %s: calls see them after start, compaction and resume', async (row, context) => {
  const [, way, command, value] = row;
  const { agents, setup, play } = await claudeMachine(context, { hooks: { SessionStart: hook(command) } });
  if (way === 'after setup') await setup();
  const argv = way === 'after setup' ? ['claude'] : ['berth', 'run', 'claude'];
  const step = ['echo $A$V3500 $START'];
  const first = agents.conversation(argv);
  expect(await play(step, first)).toEqual([`${value} 1`]);
  await first.say('/compact');
  expect(await play(step, first)).toEqual([`${value} 2`]);
  await first.end();
  expect(await play(step, agents.conversation([...argv, '--continue']))).toEqual([`${value} 3`]);
});

test("one hook's unclosed quote is set aside and reported, and the other variables arrive", async (context) => {
  const broken = `printf "export A=1\\nexport B=it's\\n" >>"$CLAUDE_ENV_FILE"`;
  const { box, agents, setup, play } = await claudeMachine(context, { hooks: { SessionStart: hook(broken) } });
  await setup();
  const talk = agents.conversation();
  expect(await play(['echo $A'], talk)).toEqual(['1']);
  expect(JSON.stringify(talk.messages)).toContain('lacks a closing');
  expect((await box.berth(['log'])).stdout).toContain('lacks a closing');
});

async function stuckSession(context, settings = {}) {
  const machine = await claudeMachine(context, settings);
  await machine.setup();
  const talk = machine.agents.conversation();
  // Changing directory both empties Claude Code's list of watched files and makes it load the env files again.
  await machine.play(['mkdir sub && cd sub'], talk);
  const [directory] = machine.directories();
  const file = machine.box.write(join(directory, 'sessionstart-hook-7.sh'), "export A='x'\n".repeat(11_000));
  // A mark from the future hides the growth from the check before each call.
  const mark = join(directory, '../.berth', `${directory.split('/').at(-1)}.checked`);
  await machine.box.run(['touch', '-t', '209901010000', mark]);
  return { ...machine, talk, file };
}

test('a session that is stuck on E2BIG is revived from outside', async (context) => {
  const { box, talk, play, file } = await stuckSession(context);
  // Without this the session would revive itself.
  const script = join(box.home, '.local/share/berth/berth');
  box.write(script, box.read(script).replace('\n', '\n[ "$3" = failure ] && exit\n'));
  expect(await play(['echo $A', 'echo $A'], talk)).toEqual([TOO_LONG, TOO_LONG]);
  expect((await box.berth(['envfile', 'repair', file])).stdout).toContain('loaded the files again');
  expect(await play(['echo $A'], talk)).toEqual(['x']);
});

test('a call that fails with E2BIG revives the session, and the model is told to retry', async (context) => {
  const { agents, talk, play } = await stuckSession(context);
  expect(await play(['echo $A', 'echo $A'], talk)).toEqual([TOO_LONG, 'x']);
  expect(JSON.stringify(agents.requests)).toContain('Retry the same call');
});

test('a stuck session that started without Berth is revived by the steps that repair prints', async (context) => {
  const settings = { hooks: { SessionStart: hook(REPEATS) } };
  const { box, agents, setup, play, directories } = await claudeMachine(context, settings);
  const talk = agents.conversation();
  expect(await play(['echo $A'], talk)).toEqual([TOO_LONG]);
  expect((await box.berth(['envfile', 'repair', directories()[0]])).stdout).toMatch(/berth setup claude.*\/compact/);
  await setup();
  // Claude Code notices new settings a moment after they are written, and the first hook of Berth's leaves a note.
  while (!existsSync(join(directories()[0], '../.berth'))) await play(['true'], talk);
  await talk.say('/compact');
  expect(await play(['echo $A'], talk)).toEqual(['x']);
});

test('a live session whose directory is broken twice recovers twice, and dead ones are collected', async (context) => {
  const settings = { hooks: { SessionStart: hook(COUNT) } };
  const { box, agents, setup, play, directories } = await claudeMachine(context, settings);
  await setup();
  const dead = join(box.home, '.claude/session-env/dead');
  mkdirSync(dead, { recursive: true });
  await box.run(['touch', '-t', '202001010000', dead]);
  const talk = agents.conversation();
  expect(await play(['echo $START'], talk)).toEqual(['1']);
  expect(directories()).toEqual([expect.not.stringMatching(/dead$/)]);
  const [directory] = directories();

  for (const start of [2, 3]) {
    chmodSync(directory, 0o555);
    expect(await play(['echo $START'], talk)).toEqual([`${start - 1}`]);
    expect(statSync(directory).mode & 0o777).toBe(0o755);
    expect(readdirSync(directory)).toContain('sessionstart-hook-0.sh');

    rmSync(directory, { recursive: true });
    appendFileSync(directory, 'in the way');
    await play(['true'], talk);
    await talk.say('/compact');
    expect(await play(['echo $START'], talk)).toEqual([`${start}`]);
  }
});

test('a file that grows by 20 KB with each call of one turn never fails a call', async (context) => {
  const { setup, play } = await claudeMachine(context, { hooks: { SessionStart: hook(COUNT) } });
  await setup();
  const file = '~/.claude/session-env/$CLAUDE_CODE_SESSION_ID/sessionstart-hook-0.sh';
  // Each change of directory makes Claude Code load the files again.
  const step = `yes "export A='x'" | head -n 1600 >>${file}; mkdir down; cd down; echo ran`;
  expect(await play(Array(12).fill(step))).toEqual(Array(12).fill('ran'));
});
