import { chmodSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { handover } from '../../src/agents/claude/handover.js';
import { Box, PACKAGE } from '../support/box.js';

function machine() {
  const box = new Box();
  const config = join(box.home, '.claude');
  const at = (id: string) => join(config, 'session-env', id);
  const fire = async (verb: string, payload: object, env = {}) => {
    const { status, stdout } = await box.run([join(PACKAGE, 'integrations/claude/berth-hook'), verb], {
      input: JSON.stringify({ session_id: 'B', ...payload }),
      env: { CLAUDE_CODE_SESSION_ID: 'B', ...env },
    });
    expect(status).toBe(0);
    return stdout ? JSON.parse(stdout) : undefined;
  };
  return { box, config, at, fire };
}

test("each time a tool fails on Claude Code's own mkdir, the directory is repaired and the model told", async () => {
  const { box, at, fire } = machine();
  const file = box.write(join(at('B'), 'sessionstart-hook-0.sh'), 'export K=1\n');
  const error = `EEXIST: file already exists, mkdir '${at('B')}'`;
  for (let round = 0; round < 2; round++) {
    chmodSync(at('B'), 0o500);
    const output = await fire('failure', { hook_event_name: 'PostToolUseFailure', error });
    expect(output.hookSpecificOutput.additionalContext).toContain('Retry the same call');
    expect([statSync(at('B')).mode & 0o700, box.read(file)]).toEqual([0o700, 'export K=1\n']);
  }
  const printed = await fire('failure', { hook_event_name: 'PostToolUseFailure', error: `Exit code 1\n${error}` });
  expect(printed?.hookSpecificOutput).toBeUndefined();
});

test('a line that a hook broke in mid-turn is set aside when a command fails, and the model is told once', async () => {
  const { box, at, fire } = machine();
  const file = box.write(join(at('B'), 'cwdchanged-hook-0.sh'), "export A=1\nexport B=it's\n");
  const fail = () => fire('failure', { hook_event_name: 'PostToolUseFailure', error: 'Exit code 2' });
  expect((await fail()).hookSpecificOutput.additionalContext).toContain('Retry the same call');
  expect((await box.run(['sh', '-c', `. ${file}; echo $A`])).stdout).toBe('1\n');
  expect((await fail())?.hookSpecificOutput).toBeUndefined();
});

test('an unwritable config directory is reported at the start, and not again at each prompt', async () => {
  const { config, fire } = machine();
  mkdirSync(config, 0o555);
  const { systemMessage } = await fire('start', { hook_event_name: 'SessionStart' });
  expect(systemMessage.split('\n').filter((line) => line.includes(`chmod u+rwx ${config}`))).toHaveLength(1);
  expect(await fire('prompt', { hook_event_name: 'UserPromptSubmit' })).toBeUndefined();
});

test('a file that a hook writes under another id, after Berth has started, is in the next call', async () => {
  const { box, at, fire } = machine();
  const env = { CLAUDE_ENV_FILE: join(at('A'), 'sessionstart-hook-1.sh') };
  // The shell stands in for the agent.
  const hook = `CLAUDE_PID=$$ ${join(PACKAGE, 'integrations/claude/berth-hook')} start; true`;
  const input = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 'B', source: 'resume' });
  await box.run(['sh', '-c', hook], { input, env });
  box.write(join(at('A'), 'sessionstart-hook-0.sh'), 'export K=1\n');
  await fire('prompt', { hook_event_name: 'UserPromptSubmit' });
  expect((await box.run(['sh', '-c', `eval "$(cat ${at('B')}/*.sh)"; echo $K`])).stdout).toBe('1\n');
});

test.each([{ session_id: '../../escape' }, { session_id: 7 }, { hook_event_name: null }])(
  'the payload %j changes nothing outside the session directories',
  async (payload) => {
    const { box, fire } = machine();
    await fire('start', { hook_event_name: 'SessionStart', ...payload });
    expect((await box.run(['find', box.home, '-mindepth', '1'])).stdout).toBe('');
  },
);

test('a move is found without the end hook, and only the job that continues it is the successor', () => {
  const { box, config } = machine();
  const facts = (notes: object, more = {}) => ({
    notes,
    cwd: '/w',
    startedAt: 1000,
    runningCalls: 0,
    processes: [],
    ...more,
  });
  const ended = facts({ config, conversation: 'B' });
  const job = (createdAt: number) => JSON.stringify({ movedFromSessionId: 'B', createdAt: new Date(createdAt) });
  box.write(join(config, 'jobs/earlier/state.json'), job(500));
  expect(handover.expected(ended)).toBe(false);
  box.write(join(config, 'jobs/now/state.json'), job(2000));
  expect(handover.expected(ended)).toBe(true);
  const fork = (movedFrom: string) => facts({ source: 'fork', background: 'yes', movedFrom }, { startedAt: 3000 });
  expect(['B', 'other'].map((from) => handover.isSuccessor(ended, fork(from)))).toEqual([true, false]);
});

test.for(['SessionStart', 'CwdChanged'])(
  "at %s the supervisor keeps zsh's own syntax in a zsh user's file",
  async (event) => {
    const { box, at } = machine();
    await box.berth(['ps']);
    const text = "export A='x'\nfor f (a b) export N=$f\n";
    const file = box.write(join(at('B'), 'sessionstart-hook-0.sh'), "export A='x'\n".repeat(400) + text);
    // What looks like damage is left alone while it may still be being written.
    utimesSync(file, 1, 1);
    const hook = `CLAUDE_PID=$$ ${join(PACKAGE, 'integrations/claude/berth-hook')} start; true`;
    const input = JSON.stringify({ hook_event_name: event, session_id: 'B', source: 'resume' });
    await box.run(['sh', '-c', hook], { input, env: { SHELL: '/nowhere/zsh' } });
    expect(box.read(file)).toBe(text);
  },
);
